"""Testing routes for real. It costs a few tokens, and runs in a process of its own so that no chat is disturbed."""

from __future__ import annotations

import asyncio
import contextlib
import json
import time
from collections.abc import Callable
from pathlib import Path

from gateway_client.doctor.endpoint import look_at
from gateway_client.doctor.results import keep_outcomes
from gateway_client.errors import GatewayError
from gateway_client.home.abilities import ask_abilities
from gateway_client.home.config import ConfigFile
from gateway_client.home.install import Hermes
from gateway_client.rules.changes import apply
from gateway_client.rules.doctor.case import Case
from gateway_client.rules.doctor.outcome import Outcome
from gateway_client.rules.doctor.probes import Probe, outcome_of, plan, probe_of
from gateway_client.rules.lanes import find_lane, read_lanes
from gateway_client.rules.tree import Changes
from gateway_client.wire.process import working_on

NOTICE = "This sends one tiny request per distinct route, and so spends a few tokens."
WAIT = 8.0  # seconds for one answer
_FALLBACK_TIME = 4  # on top of that, so that a fallback can still answer
_START_TIME = 60
_SCRIPT = Path(__file__).parent.parent / "home" / "inside" / "probe.py"


async def try_all(
    hermes: Hermes, case: Case, report: Callable[[Outcome], object] = lambda _: None, wait: float = WAIT
) -> Case:
    """The case with every lane's outcome now. `report` gets each as it arrives. Cancelling ends the process."""
    outcomes = await _run(hermes, plan(case), report, wait)
    await asyncio.to_thread(keep_outcomes, hermes.home, case.lanes, outcomes)
    return case._replace(outcomes={outcome.task: outcome for outcome in outcomes}, lapses=())


async def try_route(hermes: Hermes, name: str, changes: Changes, wait: float = WAIT) -> Outcome:
    """Test one lane as it would be after `changes`, which are not saved."""

    def candidate() -> Case:
        config = apply(ConfigFile(hermes.home, hermes.env).read(), changes)
        abilities = ask_abilities(hermes, config)
        return Case(config, abilities, read_lanes(config, abilities))

    case = await asyncio.to_thread(candidate)
    outcomes = await _run(
        hermes, [probe_of(case, find_lane(case.lanes, name), saved=not changes)], lambda _: None, wait
    )
    await asyncio.to_thread(keep_outcomes, hermes.home, case.lanes, outcomes)
    return outcomes[0]


async def _run(hermes: Hermes, probes: list[Probe], report: Callable[[Outcome], object], wait: float) -> list[Outcome]:
    order = {"wait": wait, "limit": wait + _FALLBACK_TIME, "probes": [probe._asdict() for probe in probes]}
    by_name, outcomes = {probe.name: probe for probe in probes}, dict[str, Outcome]()
    looks: dict[tuple[object, ...], asyncio.Task[str]] = {}

    async def conclude(outcome: Outcome) -> None:
        if not outcome.ok and outcome.endpoint:
            question = (outcome.endpoint, outcome.model, outcome.cause)
            looks[question] = looks.get(question) or group.create_task(look_at(outcome))
            outcome = outcome._replace(note=await looks[question])
        outcomes[outcome.task] = outcome
        report(outcome)

    async with working_on(order, hermes.script(_SCRIPT), hermes.env, 2**20) as process:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(wait + _START_TIME), asyncio.TaskGroup() as group:
                async for line in process.output:
                    if line.startswith(b'{"name"'):
                        trace = json.loads(line)
                        group.create_task(conclude(outcome_of(by_name[trace["name"]], trace, wait, time.time())))
        if len(outcomes) < len(probes):
            raise GatewayError(f"Hermes could not run the test: {await process.last_words() or 'it did not finish'}")
    return [outcomes[probe.name] for probe in probes]
