"""A choice of model and effort, and its typed form: `NAME --provider P --reasoning LEVEL --session`."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import NamedTuple

from gateway_client.errors import UsageError
from gateway_client.rules.effort import parse_level
from gateway_client.rules.tree import dig, string

MAX_ID_LENGTH = 500

_DASHES = "‐‑‒–—―−"
# Phones and word processors turn two hyphens into a dash. Hermes reads those as flags too.
_FLAG = re.compile(rf"(?:--|-?[{_DASHES}]+-?)(?P<name>[^=]*)(?:=(?P<value>.*))?")
_GATEWAY_FLAG = re.compile(rf"[{_DASHES}](?:provider|reasoning|session|once|global|refresh)")


class Scope(StrEnum):
    SESSION = "session"
    ONCE = "once"
    GLOBAL = "global"


class Route(NamedTuple):
    """A model is only known together with its provider: the same id differs from one to the next."""

    provider: str
    model: str

    def __str__(self) -> str:
        return f"{self.provider} · {self.model}" if self.provider else self.model


class Choice(NamedTuple):
    """What the picker, a command, a hotkey or a flag asks for.

    An empty `model` keeps the current route. `effort` is a level, None to keep the session's pin if it has one,
    or `DEFAULT` to drop that pin. `fast` is None to leave fast mode as it is.
    """

    provider: str = ""
    model: str = ""
    effort: str | None = None
    scope: Scope = Scope.SESSION
    fast: bool | None = None

    @property
    def route(self) -> Route:
        return Route(self.provider, self.model)

    def arguments(self) -> str:
        """The words after `/model`, which are also the value of the gateway's one command."""
        words = [self.model]
        if self.provider:
            words.append(f"--provider {self.provider}")
        if self.effort:
            words.append(f"--reasoning {self.effort}")
        return " ".join([*words, f"--{self.scope}"]).strip()


def default_route(config: object) -> Route:
    """The model that config.yaml gives a new conversation; either half may be empty."""
    model = dig(config, "model")
    if isinstance(model, str):
        return Route("", model.strip())
    return Route(string(model, "provider").strip(), (string(model, "default") or string(model, "model")).strip())


def check_route(route: Route) -> None:
    """Refuse a route that would not reach Hermes intact: its grammar splits on white space and has no quoting."""
    for kind, name in zip(route._fields, route, strict=True):
        if len(name) > MAX_ID_LENGTH:
            raise UsageError(f"A {kind} id may have at most {MAX_ID_LENGTH} characters")
        words = name.split()
        if any(_FLAG.fullmatch(word) for word in words) or _GATEWAY_FLAG.search(name):
            raise UsageError(f"The {kind} id {name!r} would read as a flag, so it cannot be sent to Hermes")
        if not name.isprintable() or " ".join(words) != name or (kind == "provider" and len(words) > 1):
            raise UsageError(f"The {kind} id {name!r} holds spacing or control characters that Hermes would change")


def parse_model_command(text: str) -> Choice:
    """The arguments of `/model`. The name is left as typed: only a catalogue can split `provider/model`."""
    name, values, scope = _split(text, "/model", ("provider", "reasoning"))
    effort = parse_level(values["reasoning"], "/model --reasoning") if "reasoning" in values else None
    if values.get("provider") == "":
        raise UsageError("/model --provider needs a provider's name")
    choice = Choice(values.get("provider", ""), name, effort, scope)
    check_route(choice.route)
    return choice


def parse_reasoning_command(text: str) -> tuple[str, Scope]:
    """The word and the scope after `/reasoning`."""
    word, _, scope = _split(text, "/reasoning", ())
    return word.lower(), scope


def _split(text: str, command: str, options: tuple[str, ...]) -> tuple[str, dict[str, str], Scope]:
    """The loose words, the values of `options`, and the scope."""
    loose, values, scopes = [], {}, set()
    words = iter(text.split())
    for word in words:
        flag = _FLAG.fullmatch(word)
        if not flag:
            loose.append(word)
        elif (name := flag["name"].lower()) in options:
            value = next(words, "") if flag["value"] is None else flag["value"]
            values[name] = "" if _FLAG.fullmatch(value) else value
        elif name in tuple(Scope) and flag["value"] is None:
            scopes.add(Scope(name))
        else:
            known = ", ".join(f"--{name}" for name in (*options, *Scope))
            raise UsageError(f"{command} has no flag {word}; it takes {known}")
    if len(scopes) > 1:
        raise UsageError(f"{command} takes only one of --session, --once and --global")
    return " ".join(loose), values, scopes.pop() if scopes else Scope.SESSION
