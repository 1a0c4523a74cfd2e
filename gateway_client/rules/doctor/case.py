"""What the doctor's rules are given, and what they give back."""

from __future__ import annotations

import ipaddress
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from gateway_client.rules.choice import Route
from gateway_client.rules.doctor.outcome import Outcome
from gateway_client.rules.facts import Facts
from gateway_client.rules.lanes import Lane
from gateway_client.rules.providers import Endpoint, endpoints
from gateway_client.rules.tasks import MOA_BLOCKS, Abilities
from gateway_client.rules.tree import Changes, Json, mapping

TITLES = "title_generation"
UPDATE = "update Hermes to 0.22 or later (`hermes update`)"

Severity = Literal["fault", "advice"]


class Finding(NamedTuple):
    """`symptom` is what a user would notice. `fix` is the remedy as a change to config.yaml, where that is safe."""

    rule: str
    severity: Severity
    tasks: tuple[str, ...]
    symptom: str
    cause: str
    remedy: str
    fix: Changes = {}

    @property
    def subject(self) -> str:
        named = self.tasks if len(self.tasks) <= 3 else (*self.tasks[:2], f"{len(self.tasks) - 2} more")
        return ", ".join(named)

    @property
    def texts(self) -> tuple[str, str, str, str]:
        return ", ".join(self.tasks), self.symptom, self.cause, self.remedy


class Case(NamedTuple):
    """One set-up and what is known of its recent past. `config` holds secrets."""

    config: Json
    abilities: Abilities
    lanes: list[Lane]
    repairs: Collection[str] = ()
    """Those that this Hermes has, by their names in `home/inside/repairs.py`."""
    providers: Collection[str] = ()
    """The names that this Hermes knows by itself."""
    models: Mapping[str, Collection[str]] = {}
    """What each connected provider lists."""
    facts: Callable[[Route], Facts] = lambda _: Facts()
    variables: Collection[str] = ()
    """The names that are set, in the environment or in `.env`."""
    nous_login: bool = True
    changed_at: float = 0
    """When config.yaml was last written."""
    outcomes: Mapping[str, Outcome] = {}
    """Each lane's latest call."""
    lapses: Sequence[Outcome] = ()
    """The last failures of the tasks that have since worked."""
    titles: Sequence[tuple[str, float, str]] = ()
    """The newest session titles, each with its time and, if that is on record, the model that wrote it."""
    used: Collection[tuple[str, str]] = ()
    """Each task and model with usage on record since `changed_at`."""
    unread: str = ""
    """Why there are no titles and no usage, if the database could not be read."""

    @property
    def main(self) -> Lane:
        return self.lanes[0]

    @property
    def tasks(self) -> list[Lane]:
        """The tasks that call a model on a route of their own block."""
        return [lane for lane in self.lanes if lane.kind == "task" and lane.name not in MOA_BLOCKS and self.runs(lane)]

    @property
    def following(self) -> list[Lane]:
        """This Hermes's tasks that are on auto."""
        known = self.abilities.task_names({})
        return [lane for lane in self.tasks if lane.name in known and not lane.pinned]

    @property
    def routable(self) -> list[Lane]:
        return [*self.tasks, *(lane for lane in self.lanes if lane.kind == "delegation")]

    @property
    def fallbacks(self) -> list[Lane]:
        return [lane for lane in self.lanes if lane.kind == "fallback" and lane.enabled]

    def runs(self, lane: Lane) -> bool:
        switch = "model_upgrade_enabled"
        instant_only = switch in self.abilities.task_defaults(lane.name) and self.block(lane).get(switch) is False
        return lane.enabled and not instant_only

    def lane(self, name: str) -> Lane | None:
        """An entry of a task's own `fallback_chain`, named `TASK.fallback.N`, belongs to that task."""
        return next((lane for lane in self.lanes if lane.name in (name, name.partition(".fallback.")[0])), None)

    def task(self, name: str) -> Lane | None:
        return next((lane for lane in self.tasks if lane.name == name), None)

    def block(self, lane: Lane) -> Json:
        """As the user wrote it."""
        return mapping(self.config, *lane.path)

    def endpoint(self, provider: str) -> Endpoint | None:
        """The user's definition of a provider, under any spelling that Hermes takes."""
        wanted = _bare(provider)
        return next((e for e in endpoints(self.config) if wanted in (_bare(e.slug), _bare(e.entry.get("name")))), None)

    def url(self, lane: Lane) -> str:
        """Empty for one of Hermes's own providers."""
        defined = self.endpoint(lane.route.provider)
        return lane.endpoint or (defined.url if defined else "")


def names(lanes: Iterable[Lane]) -> tuple[str, ...]:
    return tuple(lane.name for lane in lanes)


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def is_local(url: str) -> bool:
    """Whether it names this machine or its network."""
    host = host_of(url)
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return bool(host) and ("." not in host or host.endswith((".local", ".lan", ".internal")))


def _bare(name: object) -> str | None:
    return None if name is None else str(name).strip().lower().removeprefix("custom:").replace(" ", "-")
