"""The settings beside route and effort: a task's own, the switches for all tasks, and what a model can do."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gateway_client.errors import UsageError
from gateway_client.rules.choice import Route
from gateway_client.rules.effort import DEFAULT
from gateway_client.rules.lanes import Lane
from gateway_client.rules.providers import parse_key, parse_url
from gateway_client.rules.secrets import MASK
from gateway_client.rules.tasks import EFFORT_KEY, Abilities
from gateway_client.rules.tree import REMOVE, Changes, Json, KeyPath, dig, mapping

Parser = Callable[[str], object]


class Field(NamedTuple):
    """`parse` turns typed text into the value, or raises UsageError. `default` is Hermes's, or None."""

    path: KeyPath
    help: str
    parse: Parser
    default: object = None

    @property
    def name(self) -> str:
        return str(self.path[-1])

    @property
    def is_switch(self) -> bool:
        return self.parse is _switch

    def text(self, config: Json) -> str:
        """The value in force, as one would type it."""
        value = dig(config, *self.path)
        value = self.default if value is None else value
        if isinstance(value, list):
            return " ".join(map(str, value))
        if isinstance(value, str):
            return value
        return "" if value in (None, {}) else json.dumps(value, ensure_ascii=False, default=str)

    def changes(self, text: str) -> Changes:
        text = text.strip()
        if MASK in text:
            raise UsageError(f"{MASK} stands for a secret that is not shown; type the whole value")
        try:
            return {self.path: REMOVE if text.lower() in ("", DEFAULT) else self.parse(text)}
        except UsageError as error:
            raise UsageError(f"{self.name}: {error}") from None


def lane_fields(lane: Lane, abilities: Abilities) -> list[Field]:
    """Those that the installed Hermes has for this lane."""
    if lane.kind == "task":
        defaults = abilities.task_defaults(lane.name)
        if lane.name in abilities.plugins or not defaults:
            defaults = dict.fromkeys(("timeout", "base_url", "api_key", "extra_body")) | defaults
        if lane.name == "background_review" and abilities.modern:
            defaults = defaults | {"max_input_tokens": None}  # read by Hermes, though it has no default
    elif lane.kind in ("delegation", "fallback"):
        defaults = {"base_url": "", "api_key": ""}
    else:
        defaults = {"enabled": True} if "reference_models" in lane.path and lane.pinned and abilities.modern else {}
    return [
        _field((*lane.path, name), default)
        for name, default in defaults.items()
        if name not in ("provider", "model", EFFORT_KEY)
    ]


def switches(abilities: Abilities) -> list[Field]:
    """The settings under `auxiliary` that hold for every task."""
    defaults = mapping(abilities.defaults, "auxiliary")
    return [_field(("auxiliary", name), value) for name, value in defaults.items() if not isinstance(value, dict)]


def model_fields(route: Route) -> list[Field]:
    names = ("supports_reasoning", "supports_vision", "context_window")
    return [_field(("model_overrides", *route, name), None) for name in names]


def field_changes(fields: Sequence[Field], texts: Mapping[str, str]) -> Changes:
    by_name = {field.name: field for field in fields}
    if unknown := [name for name in texts if name not in by_name]:
        raise UsageError(f"There is no setting {unknown[0]!r} here. The settings are {', '.join(by_name) or 'none'}")
    return {path: value for name, text in texts.items() for path, value in by_name[name].changes(text).items()}


def _field(path: KeyPath, default: object) -> Field:
    by_type: dict[type, Parser] = {
        bool: _switch,
        int: _whole(0, 10**9),
        float: _seconds,
        dict: _object,
        list: str.split,
    }
    help_, parse = _KNOWN.get(str(path[-1]), ("", by_type.get(type(default), str)))
    return Field(path, help_, parse, default)


def _switch(text: str) -> bool:
    if text.lower() not in ("true", "on", "yes", "false", "off", "no"):
        raise UsageError("give true or false")
    return text.lower() in ("true", "on", "yes")


def _whole(least: int, most: int) -> Parser:
    def parse(text: str) -> int:
        match = re.fullmatch(r"(\d{1,12}|\d{1,3}(?:[,_ ]\d{3}){1,3}) ?([km]?)", text.lower(), re.ASCII)
        number = match and int(re.sub(r"\D", "", match[1])) * {"": 1, "k": 1000, "m": 1000**2}[match[2]]
        if number is None or not least <= number <= most:
            raise UsageError(f"give a whole number from {least} to {most:,}")
        return number

    return parse


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d{1,3})?) ?s?", text, re.ASCII)
    if not match or not float(match[1]):
        raise UsageError("give a number of seconds above 0")
    return float(match[1]) if "." in match[1] else int(match[1])


def _object(text: str) -> Json:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise UsageError('give a JSON object, such as {"top_p": 0.9}')
    return value


def _url(text: str) -> str:
    return text if text.startswith("${") else parse_url(text)


def _protocol(text: str) -> str:
    protocols = ("chat_completions", "codex_responses", "anthropic_messages")
    if text not in protocols:
        raise UsageError(f"give one of {', '.join(protocols)}")
    return text


_KNOWN: dict[str, tuple[str, Parser]] = {
    "timeout": ("Seconds to wait for an answer. Hermes gives compression at least 300.", _seconds),
    "download_timeout": ("Seconds to wait for an image to download.", _seconds),
    "no_progress_timeout": ("Seconds without output before the call is given up.", _seconds),
    "base_url": ("An endpoint of its own. Without api_key, it is sent the provider's key.", _url),
    "api_key": ("The key for base_url. ${NAME} reads it from the environment or Hermes's .env.", parse_key),
    "api_mode": ("The protocol that base_url speaks.", _protocol),
    "extra_body": ("More fields for each request, as a JSON object.", _object),
    "enabled": ("Whether it runs at all.", _switch),
    "model_upgrade_enabled": ("Off keeps the title made from your first message, and calls no model.", _switch),
    "prefer_fast_model": ("While on auto, use the provider's fast model.", _switch),
    "language": ("The language of titles. Unset follows your message.", str),
    "max_input_tokens": ("The most tokens that one review may read; 0 is no limit.", _whole(0, 10**9)),
    "transient_retries": ("How often a task retries the same provider after a passing fault.", _whole(0, 6)),
    "free_only": ("Never fall back to a paid OpenRouter model. The main model may still be used.", _switch),
    "openrouter_model": ("The model used when a task on auto falls back to OpenRouter.", str),
    "stream_only_base_urls": ("Endpoints that refuse requests without streaming, separated by spaces.", str.split),
    "supports_reasoning": ("Whether the picker offers the effort step for this model.", _switch),
    "supports_vision": ("Whether the model can see images.", _switch),
    "context_window": ("The size of its context in tokens, such as 128k.", _whole(1, 10**9)),
}
