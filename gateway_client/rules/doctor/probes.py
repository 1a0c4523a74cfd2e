"""Which routes a live test tries, and what the requests that it observed add up to."""

from __future__ import annotations

from typing import NamedTuple

from gateway_client.rules.choice import Route
from gateway_client.rules.doctor.case import TITLES, Case
from gateway_client.rules.doctor.outcome import Outcome, tidy_error
from gateway_client.rules.lanes import Lane, written_route
from gateway_client.rules.secrets import redact
from gateway_client.rules.tasks import EFFORT_KEY, ENDPOINT_KEYS, ROUTE_KEYS
from gateway_client.rules.tree import Json, dig, mapping, sequence, string

_NO_TASK = "route_test"  # Hermes resolves any task's name, given a block for it


class Probe(NamedTuple):
    """A call of `task`, with `block` for its settings unless that is empty. An `alone` one may not fall back."""

    name: str
    route: Route
    task: str
    block: Json
    alone: bool = False


def plan(case: Case) -> list[Probe]:
    """Every lane that is in use. Those that turn out to share a route share one request."""
    probes = []
    for lane in case.lanes:
        if lane in case.tasks or (lane.kind != "task" and lane.enabled and not _is_idle_slot(case, lane)):
            probes.append(probe_of(case, lane))
            for number, entry in enumerate(sequence(case.block(lane), "fallback_chain"), 1):
                if all(written_route(entry)):
                    probes.append(_standing_in(case, f"{lane.name}.fallback.{number}", entry, lane))
    return probes


def probe_of(case: Case, lane: Lane, *, saved: bool = True) -> Probe:
    own = case.block(lane)
    if lane.kind == "task":
        return Probe(lane.name, lane.route, lane.name, {} if saved else {"provider": "auto"} | own)
    if lane.kind == "fallback":
        # Of the tasks that it serves, titles ask the most of it.
        titles = case.task(TITLES)
        return _standing_in(case, lane.name, own, titles if titles and not titles.pinned else None)
    block: Json = {"provider": "auto"}
    if lane.kind == "moa" or lane.pinned or not saved:
        block = lane.route._asdict() | {key: own[key] for key in (*ENDPOINT_KEYS, EFFORT_KEY) if own.get(key)}
    return Probe(lane.name, lane.route, _NO_TASK, block, alone=True)


def outcome_of(probe: Probe, trace: Json, wait: float, at: float) -> Outcome:
    """`trace` is a line from `home/inside/probe.py`."""
    attempts, passed_over = trace["attempts"], string(trace, "rerouted")
    first = [] if passed_over else [attempt for attempt in attempts if attempt["route"] == attempts[0]["route"]]
    others = [] if probe.alone else [attempt for attempt in attempts if attempt not in first]
    silence = f"no answer within {wait:g} s"
    ending = string(trace, "error") if trace["finished"] else silence

    def error_of(attempt: Json, otherwise: str) -> str:
        error = string(attempt, "error") or otherwise
        return silence if error.startswith(("ReadTimeout", "ConnectTimeout")) else tidy_error(error)

    endpoint, model = first[0]["route"] if first else (string(probe.block, "base_url"), "")
    outcome = Outcome(probe.name, at, probe.route.provider, model or probe.route.model, redact(endpoint))
    last = (others or first or [{}])[-1]
    outcome = outcome._replace(seconds=float(last.get("seconds", trace.get("seconds", wait))))
    if others:
        error = error_of(dig(first, -1) if first else {}, passed_over or "its answer was not usable")
        outcome = outcome._replace(error=error, fallback=last["route"][1], fallback_error=error_of(last, ending))
    else:
        outcome = outcome._replace(error=error_of(last, passed_over or ending))
    if outcome.ok or outcome.fell_back:
        answered_by = string(last, "answered_by") or outcome.fallback or outcome.model
        rejected = error_of(first[0], "") if outcome.ok and first else ""
        title = string(trace, "title") if probe.name == TITLES else ""
        outcome = outcome._replace(answered_by=redact(answered_by), rejected=rejected, title=redact(title))
    return outcome


def _standing_in(case: Case, name: str, entry: Json, lane: Lane | None) -> Probe:
    """A fallback gets the request of the task that it stands in for."""
    request = (
        {key: value for key, value in case.block(lane).items() if key in (EFFORT_KEY, "extra_body")} if lane else {}
    )
    route = {key: entry[key] for key in ROUTE_KEYS if entry.get(key)}
    return Probe(name, written_route(entry), lane.name if lane else _NO_TASK, request | route, alone=True)


def _is_idle_slot(case: Case, lane: Lane) -> bool:
    """Hermes ships a MoA preset of paid models, and writes it into configs whose owners never use it."""
    if lane.kind != "moa" or case.main.route == Route("moa", str(lane.path[2])):
        return False
    return not lane.pinned or lane.route == written_route(mapping(case.abilities.defaults, *lane.path))
