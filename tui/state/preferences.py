"""How the user likes the app: a theme and a way to show reasoning, which we save, and keys, which they write."""

from __future__ import annotations

import re
from collections.abc import Collection

from gateway_client.errors import UsageError
from gateway_client.home.store import Store
from gateway_client.rules.tree import string
from tui.state.workspace import Workspace

_KEY = r"(?:(?:ctrl|alt|shift|super)\+)*[a-z0-9_]+"


class Preferences:
    def __init__(self, workspace: Workspace) -> None:
        self._store = Store(workspace.home.data / "preferences.json")
        self._keys_file = workspace.keys_file
        saved = self._store.read()
        self.theme, self.reasoning = string(saved, "theme"), string(saved, "reasoning")

    def save(self, **values: str) -> None:
        self._store.update(lambda content: content.update(values))

    def keys(self, ids: Collection[str]) -> dict[str, str]:
        """keys.toml has a line such as `model = "ctrl+k, f9"` for each command that is bound anew."""
        path = self._keys_file
        if not path or not path.exists():
            return {}
        import tomllib

        try:
            table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise UsageError(f"Cannot read {path}: {error}") from None
        keymap = {}
        for id_, value in _flat(table).items():
            keys = value.lower().replace(" ", "") if isinstance(value, str) else ""
            if id_ not in ids:
                raise UsageError(f"{path}: there is no command {id_!r}. F1 shows the name of each.")
            if not re.fullmatch(rf"{_KEY}(?:,{_KEY})*", keys) or any(len(key) == 1 for key in keys.split(",")):
                raise UsageError(f'{path}: {id_} takes keys that type nothing, such as "ctrl+k, f9"')
            keymap[id_] = keys
        return keymap


def _flat(table: dict[str, object], prefix: str = "") -> dict[str, object]:
    """TOML reads the dot in `picker.scope` as nesting."""
    flat: dict[str, object] = {}
    for name, value in table.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
