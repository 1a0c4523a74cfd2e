"""Following each background task through Hermes's log, where a failure takes several lines and a success has none."""

from __future__ import annotations

import re
from datetime import datetime

from gateway_client.rules.doctor.outcome import Outcome, tidy_error
from gateway_client.rules.secrets import redact

_LONGEST_CALL = 30 * 60  # an older "using" line cannot belong to the failure at hand
_RECORD = re.compile(
    r"^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}) [A-Z]+(?: \[[^\]\n]*\])? [\w.]+: "
    r"((?:Auxiliary |Title generation|goal judge: |Failed to generate context|Smart approvals: ).{1,2000})",
    re.MULTILINE,
)
# A task's own last word, after the shared client has given up.
_FAILURES = {
    "title_generation": re.compile(r"Title generation failed: (.*)"),
    "goal_judge": re.compile(r"goal judge: (?:API call failed|auxiliary client unavailable) \((.*?)(?:\) — .*)?$"),
    "compression": re.compile(r"Failed to generate context summary: (.*?)(?:\. Further summary.*)?$"),
    "approval": re.compile(r"Smart approvals: LLM call failed after \S+ \((.*?)(?:\), escalating)?$"),
}
_STEP = re.compile(r"Auxiliary (\w+)(?: \(async\))?: (.*)")
_STARTED = re.compile(r"using (\S+) \((.*)\)(?: at (\S+))?$")
_FAILED = re.compile(r"request to \S+ (.*?) \(raise |([a-z ]+) on \S+ \((.*?)(?:\), trying fallback)?$")
_UNAVAILABLE = re.compile(r"provider \S+ unavailable|(?:main )?provider unavailable on \S+")
_FELL_BACK = re.compile(r"[a-z ]+ on \S+ — (?:falling back|configured fallback|main fallback chain) to .*? \((.*)\)$")
_SKIPPED = re.compile(r"fallback candidate (.*) — skipping")


class LogReader:
    """Feed it whole lines, in order. `latest` holds each task's most recent call."""

    def __init__(self) -> None:
        self.latest: dict[str, Outcome] = {}
        self._rerouted: set[str] = set()  # tasks whose next "using" line names a stand-in
        self._ended: set[str] = set()

    def feed(self, text: str) -> list[Outcome]:
        """The last call of each task that these lines show to have failed or fallen back."""
        troubled = {}
        for stamp, message in _RECORD.findall(text):
            try:
                at = datetime.fromisoformat(stamp).timestamp()
            except (ValueError, OverflowError):
                continue
            if outcome := self._read(message.rstrip(), at):
                self.latest[outcome.task] = outcome
                if not outcome.ok:
                    troubled[outcome.task] = outcome
        return list(troubled.values())

    def _read(self, message: str, at: float) -> Outcome | None:
        if step := _STEP.match(message):
            return self._step(step[1], step[2], at)
        for task, pattern in _FAILURES.items():
            if failure := pattern.match(message):
                call, error = self._current(task, at), tidy_error(failure[1]) or "failed"
                self._ended.add(task)
                if call.fallback:
                    return call._replace(fallback_error=call.fallback_error or error)
                return call._replace(error=call.error or error)
        return None

    def _step(self, task: str, step: str, at: float) -> Outcome | None:
        if started := _STARTED.match(step):
            if task in self._rerouted:
                self._rerouted.remove(task)
                return self._current(task, at)._replace(fallback=started[2])
            self._ended.discard(task)
            return Outcome(task, at, started[1], started[2], redact(started[3] or "").rstrip("/"))
        if unavailable := _UNAVAILABLE.match(step):
            self._rerouted.add(task)
            self._ended.discard(task)
            return Outcome(task, at, error=unavailable[0])
        if fell_back := _FELL_BACK.match(step):
            call = self._current(task, at)
            return call._replace(error=call.error or "failed", fallback=fell_back[1], fallback_error="")
        if skipped := _SKIPPED.match(step):
            call = self._current(task, at)
            return call._replace(fallback_error=tidy_error(skipped[1])) if call.fallback else None
        if failed := _FAILED.match(step):
            error = tidy_error(failed[1] or f"{failed[2]}: {failed[3]}")
            return self._current(task, at)._replace(error=error, fallback="", fallback_error="")
        return None

    def _current(self, task: str, at: float) -> Outcome:
        call = self.latest.get(task)
        if call is None or task in self._ended or at - call.at > _LONGEST_CALL:
            self._ended.discard(task)
            return Outcome(task, at)
        return call._replace(at=at)
