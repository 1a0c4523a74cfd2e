"""Reading and changing which model and effort Hermes uses for what, with no gateway and no screen."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Self

from gateway_client.errors import ConfigError, UsageError
from gateway_client.rules.changes import check_fresh, merged
from gateway_client.rules.choice import Route, default_route
from gateway_client.rules.effort import Effort, resolve_effort
from gateway_client.rules.fields import field_changes, lane_fields
from gateway_client.rules.lanes import Lane, Live, find_lane, read_lanes
from gateway_client.rules.pins import AUTO, BARE_ENDPOINTS, lane_changes, override_changes
from gateway_client.rules.providers import endpoints
from gateway_client.rules.tasks import Abilities
from gateway_client.rules.tree import REMOVE, Changes, Json, mapping
from gateway_client.settings import Settings


class Routing:
    """The routing table as last read. In every change, what is left out stays, `default` removes, a value sets."""

    def __init__(self, settings: Settings, config: Json, abilities: Abilities, live: Live | None = None) -> None:
        self.settings, self.config, self.abilities, self._live = settings, config, abilities, live
        self.lanes = read_lanes(config, abilities, live)

    @classmethod
    async def open(cls, settings: Settings) -> Self:
        return cls(settings, await settings.read(), await settings.abilities())

    def lane(self, name: str) -> Lane:
        return find_lane(self.lanes, name)

    def effort(self, model: str = "") -> Effort:
        """What a new conversation on `model`, or on the default model, would get."""
        return resolve_effort(self.config, model or default_route(self.config).model, modern=self.abilities.modern)

    def setting(self, key: str) -> object:
        """The value in force at a dotted key, Hermes's defaults included. Dots in a model id need no escape."""
        plugins = {name: self.abilities.task_defaults(name) for name in self.abilities.plugins}
        settings = merged(merged(self.abilities.defaults, {"auxiliary": plugins}), self.config)
        if (value := _find(settings, re.sub(r"\\(?=\.)", "", key))) is REMOVE:
            raise ConfigError(f"{key} is not set, and Hermes has no default for it")
        return value

    async def route(
        self, name: str, route: Route | None = None, effort: str | None = None, fields: Mapping[str, str] = {}
    ) -> str:
        """Change one lane: pin it to `route` (or `AUTO`), set its effort or its other fields. Gives the diff."""
        await self.reload()
        lane = self.lane(name)
        changes = lane_changes(self.config, self.abilities, lane, route, effort)
        if route and route != AUTO:
            self._check_provider(route.provider)
        return await self.save({**changes, **field_changes(lane_fields(lane, self.abilities), fields)})

    async def set_effort(self, effort: str, model: str = "") -> str:
        """Set the global default, or the override of `model`. Gives the diff."""
        if not model:
            return await self.route("main", effort=effort)
        await self.reload()
        return await self.save(override_changes(self.config, self.abilities, model, effort))

    async def save(self, changes: Changes) -> str:
        """Write changes that were worked out from `config`. Gives the diff, which is empty if nothing had to change."""
        check_fresh(changes, self.config, await self.settings.read())
        diff = await self.settings.preview(changes)
        await self.settings.write(changes)
        await self.reload()
        return diff

    async def reload(self) -> None:
        self.config = await self.settings.read()
        self.lanes = read_lanes(self.config, self.abilities, self._live)

    def _check_provider(self, name: str) -> None:
        """Hermes would take a misspelt provider, and let the task fail without a word."""
        own = [endpoint.slug for endpoint in endpoints(self.config)]
        known = {*own, *self.abilities.providers, *BARE_ENDPOINTS, "openai", "codex"}
        if self.abilities.providers and name.lower().removeprefix("custom:") not in {
            provider.lower().removeprefix("custom:") for provider in known
        }:
            import difflib

            hint = difflib.get_close_matches(name, known) or own or ["those that `hermes-dial model` lists"]
            raise UsageError(f"Hermes has no provider {name!r}. Try {', '.join(hint)}")


def _find(data: object, key: str) -> object:
    """REMOVE if there is no such key."""
    children = dict(enumerate(data)) if isinstance(data, list) else mapping(data)
    for name, child in children.items():
        if key == str(name):
            return child
        if key.startswith(f"{name}.") and (value := _find(child, key.removeprefix(f"{name}."))) is not REMOVE:
            return value
    return REMOVE
