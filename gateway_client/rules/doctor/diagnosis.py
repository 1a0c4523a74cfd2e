"""All of the doctor's rules, applied to one case."""

from __future__ import annotations

from collections.abc import Iterable

from gateway_client.rules.doctor import failures, gaps, mistakes, spelling
from gateway_client.rules.doctor.case import Case, Finding
from gateway_client.rules.secrets import redact
from gateway_client.rules.tree import REMOVE, Changes

# A call that fails for one of these reasons needs no second finding.
_EXPLANATIONS = ("quota-walk", "key-cmd", "local-ollama", "goal-judge-login", "nous-login", "null-value")


def diagnose(case: Case) -> list[Finding]:
    """Faults, then advice. Tasks with the same trouble share one finding."""
    found = [finding for rule in (*gaps.RULES, *spelling.RULES, *mistakes.RULES) for finding in rule(case)]
    explained = {task for f in found if f.rule in _EXPLANATIONS and f.severity == "fault" for task in f.tasks}
    told = {(finding.rule, task) for finding in found for task in finding.tasks}
    for finding in (finding for rule in failures.RULES for finding in rule(case)):
        task = finding.tasks[0]
        if (finding.rule, task) not in told and (task not in explained or finding.rule not in failures.PLAIN):
            found.append(finding)
    shared: dict[tuple[str, str, str], Finding] = {}
    for finding in sorted(found, key=lambda finding: finding.severity != "fault"):
        rule, severity, tasks, *texts, fix = finding
        symptom, cause, remedy = (redact(str(text)) for text in texts)
        first = shared.get((rule, symptom, cause), Finding(rule, severity, (), symptom, cause, remedy))
        shared[rule, symptom, cause] = first._replace(tasks=(*first.tasks, *tasks), fix={**first.fix, **fix})
    return list(shared.values())


def verdict(findings: list[Finding]) -> str:
    faults = sum(finding.severity == "fault" for finding in findings)
    advice = len(findings) - faults
    counted = f"{faults or 'No'} fault{'s' * (faults != 1)}"
    return f"{counted}, {advice} piece{'s' * (advice > 1)} of advice" if advice else counted


def fixes(findings: Iterable[Finding]) -> Changes:
    """Their changes as one edit. A block that is renamed is not changed as well: the next run finds it anew."""
    changes = {path: value for finding in findings for path, value in finding.fix.items()}
    gone = [path for path, value in changes.items() if value is REMOVE]
    return {path: value for path, value in changes.items() if not any(path[: len(g)] == g != path for g in gone)}
