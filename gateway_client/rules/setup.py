"""What a conversation is meant to run on, and how a choice changes that."""

from __future__ import annotations

from typing import NamedTuple

from gateway_client.rules.choice import Choice, Route, Scope
from gateway_client.rules.effort import DEFAULT, NONE
from gateway_client.rules.facts import Facts


class Setup(NamedTuple):
    route: Route
    pin: str | None = None
    fast: bool | None = None  # None leaves it to config.yaml

    def changed_by(self, choice: Choice) -> Setup:
        # A level that becomes the global default must not also stay as a pin, which would beat every later default.
        unpins = choice.effort == DEFAULT or (choice.effort and choice.scope is Scope.GLOBAL)
        return Setup(
            choice.route if choice.model else self.route,
            None if unpins else choice.effort or self.pin,
            self.fast if choice.fast is None else choice.fast,
        )

    def usable_pin(self, facts: Facts) -> str | None:
        """A pin rests on a route that cannot take it, and applies again on the next that can."""
        return None if facts.reasoning is False or (self.pin == NONE and facts.can_disable is False) else self.pin


class Plan(NamedTuple):
    """`once` is for the next prompt alone; `standing` is for all after it."""

    standing: Setup
    once: Setup | None = None

    @property
    def next(self) -> Setup:
        return self.once or self.standing

    def changed_by(self, choice: Choice) -> Plan:
        if choice.scope is Scope.ONCE:
            return Plan(self.standing, self.next.changed_by(choice))
        once = self.once.changed_by(choice) if self.once and not choice.model else None
        return Plan(self.standing.changed_by(choice), once)
