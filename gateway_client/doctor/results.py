"""The last live test of each lane, kept for as long as the lane stays as it was."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from gateway_client.errors import StoreError
from gateway_client.home.paths import Home
from gateway_client.home.store import Store
from gateway_client.rules.doctor.outcome import Outcome
from gateway_client.rules.lanes import Lane
from gateway_client.rules.secrets import redact
from gateway_client.rules.tree import Json, dig, sequence


def last_outcomes(home: Home, lanes: Iterable[Lane]) -> dict[str, Outcome]:
    kept = _store(home).read()
    tested = (lane.name for lane in lanes if dig(kept, lane.name, "of") == _settings(lane))
    return {name: Outcome(*kept[name]["outcome"]) for name in tested}


def keep_outcomes(home: Home, lanes: Iterable[Lane], outcomes: Iterable[Outcome]) -> None:
    settings = {lane.name: _settings(lane) for lane in lanes}
    tested = {o.task: {"of": settings[o.task], "outcome": o} for o in outcomes if o.task in settings}
    with contextlib.suppress(StoreError):  # the results were shown; only the reminder is lost
        _store(home).update(lambda content: content.update(tested))


def _settings(lane: Lane) -> list[str | None]:
    return [*lane.route, lane.effort, redact(lane.endpoint)]


def _store(home: Home) -> Store:
    return Store(home.cache / "tested.json", valid=_is_sound, disposable=True)


def _is_sound(content: Json) -> bool:
    shape = [type(field) for field in Outcome("", 0.0, seconds=0.0)]
    return all([type(field) for field in sequence(entry, "outcome")] == shape for entry in content.values())
