"""Favourites, and what was last used with each model. They are ours alone: Hermes never sees them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gateway_client.home.paths import Home
from gateway_client.home.store import Store
from gateway_client.rules.choice import Choice, Route
from gateway_client.rules.effort import LEVELS, NONE
from gateway_client.rules.tree import Json

_REMEMBERED = 200


class Favourite(NamedTuple):
    provider: str
    model: str
    effort: str | None = None

    @property
    def route(self) -> Route:
        return Route(self.provider, self.model)


class Use(NamedTuple):
    provider: str
    model: str
    effort: str | None = None
    fast: bool = False

    @property
    def route(self) -> Route:
        return Route(self.provider, self.model)


class Saved:
    """Each change is made to the file's newest content, so two running copies keep each other's."""

    def __init__(self, home: Home) -> None:
        self._store = Store(home.data / "choices.json", valid=_is_sound)
        self.favourites: list[Favourite] = []
        self.recents: list[Use] = []
        """The latest first, one for each route."""

    def reload(self) -> None:
        self._take(self._store.read())

    def last_use(self, route: Route) -> Use | None:
        return next((use for use in self.recents if use.route == route), None)

    def remember(self, choice: Choice, fast: bool) -> None:
        use = Use(choice.provider, choice.model, choice.effort if choice.effort in (*LEVELS, NONE) else None, fast)
        self._change("recents", lambda: [use, *(old for old in self.recents if old.route != use.route)][:_REMEMBERED])

    def add(self, favourite: Favourite) -> None:
        self._change("favourites", lambda: list(dict.fromkeys([*self.favourites, favourite])))

    def remove(self, favourite: Favourite) -> None:
        self._change("favourites", lambda: [other for other in self.favourites if other != favourite])

    def move(self, favourite: Favourite, places: int) -> None:
        def reordered() -> list[Favourite]:
            others = [other for other in self.favourites if other != favourite]
            if favourite in self.favourites:
                others.insert(max(0, self.favourites.index(favourite) + places), favourite)
            return others

        self._change("favourites", reordered)

    def _change(self, name: str, entries: Callable[[], Sequence[Favourite | Use]]) -> None:
        def change(content: Json) -> None:
            self._take(content)
            content[name] = [entry._asdict() for entry in entries()]

        self._take(self._store.update(change))

    def _take(self, content: Json) -> None:
        self.favourites = [Favourite(**entry) for entry in content.get("favourites", ())]
        self.recents = [Use(**entry) for entry in content.get("recents", ())]


def _is_sound(content: Json) -> bool:
    try:
        entries: list[Favourite | Use] = [
            *(Favourite(**entry) for entry in content.get("favourites", ())),
            *(Use(**entry) for entry in content.get("recents", ())),
        ]
    except TypeError:
        return False
    return all(
        isinstance(entry.provider, str) and isinstance(entry.model, str) and entry.effort in (None, NONE, *LEVELS)
        for entry in entries
    )
