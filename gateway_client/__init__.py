"""Hermes without a screen. Each public name is imported on first use, so that the app pays only for what it needs."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gateway_client.client import open_session
    from gateway_client.errors import DialError
    from gateway_client.home.install import find_hermes
    from gateway_client.home.paths import find_home
    from gateway_client.rules.choice import Choice, Route, Scope
    from gateway_client.session.events import Prompt
    from gateway_client.wire.remote import find_remote

__all__ = ["Choice", "DialError", "Prompt", "Route", "Scope", "find_hermes", "find_home", "find_remote", "open_session"]

_MODULES = {
    "open_session": "client",
    "DialError": "errors",
    "find_hermes": "home.install",
    "find_home": "home.paths",
    "Prompt": "session.events",
    "find_remote": "wire.remote",
    **dict.fromkeys(("Choice", "Route", "Scope"), "rules.choice"),
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
