"""Keeping keys off the screen and out of files: by where they stand, by their shape, and by their known value."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

MASK = "•••"

_SECRET_NAME = r"[\w.-]{0,64}(?:api[_-]?key|[_-]key|token|secret|password|passwd|authorization|credentials?|cookie)"
_REFERENCE = r"\$\{[^}]*\}"
# What these match has no shell syntax in it, so hiding it cannot change what a command appears to do.
_SURE = (
    r"(?<=://)[\w%.:~+-]{1,512}(?=@)",  # user and password in a URL
    r"(?i:\b(?:bearer|basic) +)(?P<a>(?=[\w.~+/=-]{0,64}[\d=_-])[\w.~+/=-]{6,})",
    r"_(?:KEY|TOKEN|SECRET|PASSWORD)=[\"']?(?P<b>[\w.~+/=-]{8,})",
    r"\b(?:sk|pk|gsk|xai|hf|ghp|gho|nvapi|pplx)[-_](?=[\w-]{0,64}\d)[\w-]{12,}",
    r"\bAIza[\w-]{20,}|\beyJ[\w-]{10,}\.[\w.-]{10,}",
)
_LIKELY = (
    r"(?<=://)[^/\s@]{1,512}(?=@)|\bsk-[\w-]{12,}",
    r"(?i:[?&](?:[\w-]{0,64}(?:key|token|secret|password|signature)|sig|auth)=)(?P<c>[^&\s\"']+)",
    rf"(?i:\b{_SECRET_NAME}[\"']? {{0,8}}[:=] {{0,8}}[\"']?)"
    rf"(?!{_REFERENCE}|(?i:bearer|basic) )(?P<d>[^\s\"',}}]{{4,}})",
)
_known: set[str] = set()


@lru_cache(256)
def is_secret_name(name: object) -> bool:
    return name == "key" or bool(re.fullmatch(_SECRET_NAME, str(name), re.IGNORECASE))


def remember_secret(value: str) -> None:
    """Have `redact` remove this exact value from now on, wherever it turns up."""
    if len(value) >= 8:  # shorter ones are placeholders such as `ollama`, and would garble ordinary text
        _known.add(value)


def redact(text: str, *, code: bool = False) -> str:
    """An error message, URL or log line without the keys in it. In `code`, only what is surely a key is hidden."""
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return re.sub("|".join(_SURE if code else _SURE + _LIKELY), _hide, text)


def mask(data: Any, name: object = "") -> Any:
    """A copy of parsed settings without their keys. `${VAR}` references are not secret, and stay."""
    if isinstance(data, dict):
        return {key: mask(value, key) for key, value in data.items()}
    if isinstance(data, list):
        return [mask(item, name) for item in data]
    if isinstance(data, bool) or not isinstance(data, str | int) or data == "":
        return data
    if is_secret_name(name) and not re.fullmatch(_REFERENCE, str(data)):
        remember_secret(str(data))
        return MASK
    return redact(data) if isinstance(data, str) and ("://" in data or " " in data) else data


def _hide(match: re.Match[str]) -> str:
    return match.string[match.start() : match.start(match.lastgroup or 0)] + MASK
