"""`hermes-dial doctor`: the findings, a live test of every route, and the fixes that are config changes."""

from __future__ import annotations

import asyncio
import gc
import shutil
import sys
import textwrap
from argparse import Namespace

from gateway_client.doctor.checkup import REMOTE, gather
from gateway_client.errors import ConfigError, UsageError
from gateway_client.home.config import ConfigFile
from gateway_client.home.install import Hermes
from gateway_client.rules.doctor.case import Case, Finding
from gateway_client.rules.doctor.diagnosis import diagnose, fixes, verdict
from gateway_client.rules.doctor.outcome import Outcome
from gateway_client.rules.tree import Json
from tui.cli.output import say, say_json
from tui.state.workspace import Workspace
from widgets.text import clean_line

_LONGEST_WAIT = 3600


def run(args: Namespace, workspace: Workspace) -> int:
    if not (hermes := workspace.hermes):
        raise UsageError(REMOTE)
    if args.wait is not None and not (args.live and 0 < args.wait <= _LONGEST_WAIT):
        raise UsageError(f"--wait goes with --live, and takes up to {_LONGEST_WAIT} seconds")
    try:
        case, diff = gather(hermes), ""
    except ConfigError as error:
        if args.json:  # a script that watches the findings must see this one too
            fault = Finding(
                "unreadable-config", "fault", (), "Hermes ignores your settings.", str(error), "Correct it."
            )
            say_json({"ok": False, "findings": [_finding(fault)]})
        raise
    if args.live:
        case = _test(hermes, case, args)
    findings, fixed = diagnose(case), list[Finding]()
    if args.fix and (fixed := [finding for finding in findings if finding.fix]):
        file = ConfigFile(hermes.home, hermes.env)
        diff = file.preview(fixes(fixed))
        if not args.json:
            say("\n".join([*(f"Fixing {f.subject}: {f.symptom}" for f in fixed), "", diff, ""]))
        file.edit(fixes(fixed))
        if not args.json:
            say("Saved. `hermes-dial config undo` takes it back.\n")
        case = _test(hermes, gather(hermes), args) if args.live else gather(hermes)
        findings = diagnose(case)
    healthy = not any(finding.severity == "fault" for finding in findings)
    if args.json:
        report: Json = {"ok": healthy, "findings": [_finding(finding) for finding in findings]}
        report |= {"live": [_outcome(outcome) for outcome in case.outcomes.values()]} if args.live else {}
        say_json(report | ({"fixed": [_finding(finding) for finding in fixed], "diff": diff} if args.fix else {}))
    else:
        _print(findings, args)
    return 0 if healthy else 1


def _test(hermes: Hermes, case: Case, args: Namespace) -> Case:
    from gateway_client.doctor.live import NOTICE, WAIT, try_all
    from gateway_client.rules.doctor.probes import plan

    gc.enable()
    names = [probe.name for probe in plan(case)]
    width, left = max(map(len, names)), iter(range(1, len(names) + 1))
    out = sys.stderr if args.json else sys.stdout

    def progress(outcome: Outcome) -> None:
        count = f"{next(left):>{len(str(len(names)))}}/{len(names)}"
        line = f"{count} {'ok  ' if outcome.ok else 'FAIL'} {outcome.task:{width}}  {outcome.summary}"
        print(clean_line(line + f" · {outcome.endpoint}" * bool(outcome.endpoint)), file=out, flush=True)

    print(f"{NOTICE} Ctrl+C cancels.\n", file=out, flush=True)
    case = asyncio.run(try_all(hermes, case, progress, args.wait or WAIT))
    print(file=out)
    return case


def _print(findings: list[Finding], args: Namespace) -> None:
    # Lines stay whole in a pipe, so that they can be searched.
    width = min(shutil.get_terminal_size().columns, 110) if sys.stdout.isatty() else sys.maxsize
    for finding in findings:
        say(f"{finding.severity.upper()} {finding.rule}")
        for label, text in zip(("Task", "Symptom", "Cause", "Remedy"), finding.texts, strict=True):
            lines = textwrap.wrap(text, max(width - 11, 20), break_long_words=False, break_on_hyphens=False)
            say(f"  {label:9}" + f"\n{'':11}".join(lines))
        say("")
    say(f"{verdict(findings)}.")
    if fixable := sum(bool(finding.fix) for finding in findings):
        say(f"`hermes-dial doctor{' --live' * args.live} --fix` corrects {fixable} in config.yaml, and shows the diff.")
    if not args.live:
        say("No model was called. `hermes-dial doctor --live` tests every route for a few tokens.")


def _finding(finding: Finding) -> Json:
    fields = finding._asdict()
    return {**{name: fields[name] for name in fields if name != "fix"}, "fixable": bool(finding.fix)}


def _outcome(outcome: Outcome) -> Json:
    return {
        "task": outcome.task,
        "ok": outcome.ok,
        "provider": outcome.provider,
        "model": outcome.model,
        "endpoint": outcome.endpoint or None,
        "answered_by": outcome.answered_by or None,
        "fell_back": outcome.fell_back,
        "seconds": round(outcome.seconds or 0, 3),
        "cause": outcome.cause,
        "error": outcome.error or None,
    }
