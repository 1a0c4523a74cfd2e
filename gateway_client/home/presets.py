"""The user's named routing presets, beside the built-in one."""

from __future__ import annotations

import re

from gateway_client.errors import UsageError
from gateway_client.home.paths import Home
from gateway_client.home.store import Store
from gateway_client.rules.presets import STARTER, STARTER_NAME
from gateway_client.rules.tree import Json, mapping


class Presets:
    def __init__(self, home: Home) -> None:
        self._store = Store(home.data / "presets.json", valid=lambda content: isinstance(content.get("presets"), dict))

    def all(self) -> dict[str, Json]:
        saved = mapping(self._store.read(), "presets")
        return {STARTER_NAME: STARTER} | {name: mapping(saved, name) for name in sorted(saved)}

    def get(self, name: str) -> Json:
        presets = self.all()
        if (preset := presets.get(name.strip().lower())) is None:
            raise UsageError(f"There is no preset {name!r}. The presets are {', '.join(presets)}")
        return preset

    def save(self, name: str, preset: Json) -> None:
        name = parse_name(name)
        self._store.update(lambda content: content.setdefault("presets", {}).update({name: preset}))

    def delete(self, name: str) -> None:
        name = parse_name(name)
        self._store.update(lambda content: content.setdefault("presets", {}).pop(name, None))


def parse_name(text: str) -> str:
    name = text.strip().lower()
    if not re.fullmatch(r"\w[\w .-]{0,39}", name):
        raise UsageError("A preset's name has up to 40 letters, digits, spaces, dots and dashes")
    if name == STARTER_NAME:
        raise UsageError(f"{STARTER_NAME} is built in, and cannot be changed")
    return name
