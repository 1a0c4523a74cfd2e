"""The doctor's screen: findings, a live test with its progress, and fixes behind a diff."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, NamedTuple

from gateway_client.doctor.checkup import REMOTE, gather, gather_again
from gateway_client.doctor.live import NOTICE, try_all
from gateway_client.errors import DialError, UsageError
from gateway_client.home.install import Hermes
from gateway_client.rules.doctor.case import Case, Finding
from gateway_client.rules.doctor.diagnosis import diagnose, fixes, verdict
from gateway_client.rules.doctor.outcome import Outcome
from gateway_client.rules.doctor.probes import plan
from tui.commands.table import bindings, hints, key_label
from tui.screens.dialogs import Question, diff_lines
from tui.screens.list_screen import ListScreen
from widgets.filter_list import Page
from widgets.listing import Column, Listing, Row, Section
from widgets.spans import Line, Span

if TYPE_CHECKING:
    from tui.app import DialApp

_FINDING_COLUMNS = (Column(width=1, searched=False), Column(), Column(), Column(shrinks=False, optional=True))
_TEST_COLUMNS = (Column(width=1, searched=False), Column(), Column(), Column(optional=True))


class Trial(NamedTuple):
    """A lane in a live test; it has no outcome until its answer is in."""

    name: str
    outcome: Outcome | None = None


async def open_doctor(app: DialApp) -> None:
    if not app.workspace.hermes:
        raise UsageError(REMOTE)
    await app.open(DoctorScreen(app.workspace.hermes))


class DoctorScreen(ListScreen[Finding | Trial]):
    BINDINGS = bindings("doctor")

    def __init__(self, hermes: Hermes) -> None:
        super().__init__(Listing(key=lambda item: item.name if isinstance(item, Trial) else (item.rule, item.tasks)))
        self._hermes = hermes
        self.case: Case | None = None
        self.findings: list[Finding] = []
        self.trials: dict[str, Outcome | None] = {}
        self.testing = False
        self._notice: Line = ""

    def on_mount(self) -> None:
        self._recheck()

    def page(self) -> Page:
        aside: Line = verdict(self.findings) if self.case else ""
        empty: Line = "Nothing matches. Esc clears the search."
        test, fix = hints("doctor")
        keys = [("Enter", "details")] * bool(len(self.listing)) + [test] + [fix] * any(f.fix for f in self.findings)
        keys.append(("Esc", "close"))
        if self.testing:
            aside = Span(f"Testing {sum(map(bool, self.trials.values()))}/{len(self.trials)}", "accent")
            keys = [("Esc", "stop the test")]
        elif not self.case:
            empty = "" if self._notice else "Reading the settings, the log and the usage…"
        elif not self.listing.query:
            invitation = f"\nNo model was called: {key_label('doctor.test')} tests every route for a few tokens."
            empty = (Span("✓ Nothing is wrong with the settings or in the log.", "good"), invitation)
        return Page("Doctor", self.listing, aside, empty=empty, detail_height=6, notice=self._notice, hints=keys)

    async def choose(self, item: Finding | Trial) -> None:
        if isinstance(item, Trial):
            await self._reroute(item.name)
        else:
            await self._offer(item.symptom, _explained(item), [item], item.tasks[0])

    async def action_test(self) -> None:
        if self.testing:
            self._stop()
        else:
            answers = {"Test every route": True, "Cancel": False}
            await self.app.open(Question("Live test", [NOTICE], answers), self._start)

    async def action_fix(self) -> None:
        if fixable := [finding for finding in self.findings if finding.fix]:
            await self._offer("Fix config.yaml", [f"{f.subject}: {f.symptom}" for f in fixable], fixable)
        else:
            self._show("There is nothing that a change to config.yaml would fix.")

    async def action_back(self) -> None:
        if self.testing:
            self._stop()
        else:
            await super().action_back()

    def show_error(self, error: DialError) -> None:
        self._show(Span(str(error), "bad"))

    def _recheck(self, notice: Line = "") -> None:
        """Ends a running test, too."""
        self.testing = False
        self.run_worker(self._check(notice), group="doctor", exclusive=True)

    async def _check(self, notice: Line) -> None:
        try:
            if self.case:
                case = await asyncio.to_thread(gather_again, self._hermes, self.case)
            else:
                case = await asyncio.to_thread(gather, self._hermes)
        except DialError as error:
            return self.show_error(error)
        self.trials = {name: outcome for name, outcome in case.outcomes.items() if name in self.trials and outcome.live}
        self.case, self.findings = case, await asyncio.to_thread(diagnose, case)
        return self._show(notice)

    def _start(self, agreed: bool | None) -> None:
        if agreed:
            self.testing, self.trials = True, {}
            self.run_worker(self._test(), group="doctor", exclusive=True)
            self._show()

    async def _test(self) -> None:
        def arrived(outcome: Outcome) -> None:
            self.trials[outcome.task] = outcome
            self._show()

        try:
            self.case = await asyncio.to_thread(gather, self._hermes)
            self.findings = await asyncio.to_thread(diagnose, self.case)
            self.trials = dict.fromkeys(probe.name for probe in plan(self.case))
            self._show()
            self.case = await try_all(self._hermes, self.case, arrived)
        except DialError as error:
            self.testing, self.trials = False, {}
            return self.show_error(error)
        self.findings = await asyncio.to_thread(diagnose, self.case)
        self.testing = False
        self._show()
        self.listing.jump(0)  # to the faults, if there are any
        return self.redraw()

    def _stop(self) -> None:
        self.trials = {}
        self._recheck("The test was stopped.")
        self._show()

    async def _offer(self, title: str, body: list[Line], findings: list[Finding], task: str = "") -> None:
        answers = {}
        if changes := fixes(findings):
            try:
                body = [*body, "", *diff_lines(await self.app.workspace.settings.preview(changes))]
                answers["Apply this change"] = "fix"
            except DialError as error:
                body = [*body, "", Span(str(error), "bad")]
        if self._lane(task):
            answers[f"Open the routing of {self._lane(task)}"] = "route"

        async def answered(answer: str | None) -> None:
            if answer == "fix":
                self.app.run_worker(self._apply(findings))  # the app's, so that closing the screen cannot cut it short
            elif answer == "route":
                await self._reroute(task)

        await self.app.open(Question(title, body, answers | {"Back": ""}), answered)

    async def _apply(self, findings: list[Finding]) -> None:
        workspace = self.app.workspace
        try:
            await workspace.settings.write(fixes(findings))
        except DialError as error:
            return self.show_error(error)
        await workspace.reload()
        if workspace.session:
            workspace.session.follow_config()
        if self.is_running:
            self._recheck(Span("Saved. `hermes-dial config undo` takes it back.", "good"))
        return None

    async def _reroute(self, task: str) -> None:
        from tui.screens.routing.table import open_routing

        await open_routing(self.app, self._lane(task))

    def on_screen_resume(self) -> None:
        config = self._hermes.home.config
        if self.case and not self.testing and config.exists() and config.stat().st_mtime != self.case.changed_at:
            self._recheck()

    def _lane(self, task: str) -> str:
        lane = self.case.lane(task) if self.case else None
        return lane.name if lane else ""

    def _show(self, notice: Line = "") -> None:
        faults, advice = ([f for f in self.findings if f.severity == kind] for kind in ("fault", "advice"))
        trials = [Trial(*trial) for trial in self.trials.items()]
        if not self.testing:
            trials.sort(key=lambda trial: not trial.outcome or trial.outcome.ok)
        sections: list[Section[Finding | Trial]] = [
            Section("Faults", faults, _row, _FINDING_COLUMNS),
            Section("Advice", advice, _row, _FINDING_COLUMNS),
            Section("Live test", trials, _row, _TEST_COLUMNS),
        ]
        self._notice = notice
        self.listing.replace(sections)
        self.redraw()


def _row(item: Finding | Trial) -> Row:
    if isinstance(item, Finding):
        mark = Span("✗", "bad") if item.severity == "fault" else Span("!", "warn")
        return Row(
            [mark, item.subject, item.symptom, Span("fixable" if item.fix else "", "good")], _explained(item)[1:]
        )
    if not (outcome := item.outcome):
        return Row([Span("…", "muted"), item.name, Span("waiting for an answer", "muted"), ""])
    mark = Span("✓", "good") if outcome.ok else Span("✗", "bad")
    route = f"{outcome.provider} · {outcome.model}"
    detail: list[Line] = [route, outcome.endpoint, Span(outcome.error, "bad"), outcome.note]
    return Row([mark, item.name, outcome.summary, Span(outcome.endpoint, "muted")], detail)


def _explained(finding: Finding) -> list[Line]:
    tasks, _, cause, remedy = finding.texts
    return [
        (Span(f"{label} ", "muted"), Span(text))
        for label, text in (("Task:", tasks), ("Cause:", cause), ("Remedy:", remedy))
    ]
