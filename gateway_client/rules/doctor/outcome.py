"""How one call of a background task went, whether we made it or read about it in Hermes's log."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import NamedTuple

from gateway_client.rules.secrets import redact

_MAX_ERROR = 300


class Cause(StrEnum):
    LOGIN = "no credentials"
    KEY = "key rejected"
    QUOTA = "out of quota"
    RATE = "rate limited"
    FIELD = "rejected field"
    MISSING = "not found"
    SERVER = "server error"
    TIMEOUT = "timeout"
    REFUSED = "connection refused"
    OTHER = "error"


# The first match wins. Statuses come before bare words, since an error's body may mention anything.
_CAUSES = (
    (Cause.QUOTA, r"HTTP 402|payment error|HTTP (403|429).*(quota|credit|billing|balance|funds|(usage|daily) limit)"),
    (Cause.KEY, r"HTTP 40[13]"),
    (Cause.RATE, r"HTTP 429"),
    (Cause.FIELD, r"HTTP (400|422).*\b(reasoning(_effort)?|temperature|max_\w*tokens|response_format|json_schema)\b"),
    (Cause.MISSING, r"HTTP 404"),
    (Cause.SERVER, r"HTTP 5\d\d"),
    (Cause.OTHER, r"HTTP \d{3}"),
    (Cause.TIMEOUT, r"timed out|timeout|no answer"),
    (Cause.REFUSED, r"refused|connect(ion )?error"),
    (Cause.LOGIN, r"no api key|credentials|authentication|logged in|provider configured|unavailable"),
)


class Outcome(NamedTuple):
    """`provider`, `model` and `endpoint` are the first route that Hermes tried, as far as they are known."""

    task: str
    at: float
    provider: str = ""
    model: str = ""
    endpoint: str = ""
    error: str = ""  # why that route gave no answer
    fallback: str = ""  # the model that Hermes tried last in its place
    fallback_error: str = ""
    # The rest is known only of a live test.
    seconds: float | None = None
    answered_by: str = ""  # as the provider names it
    rejected: str = ""  # a refusal that Hermes got round by dropping a field
    title: str = ""
    note: str = ""  # what a direct look at the endpoint showed

    @property
    def live(self) -> bool:
        return self.seconds is not None

    @property
    def ok(self) -> bool:
        """The route itself answered. An answer from a fallback is not a pass."""
        return not self.error

    @property
    def fell_back(self) -> bool:
        return bool(self.fallback and not self.fallback_error)

    @property
    def cause(self) -> Cause | None:
        return cause_of(self.error)

    @property
    def summary(self) -> str:
        if self.ok:
            seconds = self.seconds or 0
            return f"{self.answered_by} answered in " + (
                f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1e3:.0f} ms"
            )
        status = re.search(r"HTTP (\d{3})", self.error)
        cause = f"{self.cause} ({status[1]})" if status else str(self.cause)
        return f"{cause}, fell back to {self.fallback}" if self.fell_back else cause


def cause_of(error: str) -> Cause | None:
    if not error:
        return None
    return next((cause for cause, pattern in _CAUSES if re.search(pattern, error, re.IGNORECASE)), Cause.OTHER)


def tidy_error(error: str) -> str:
    """One short line with no key in it: the status, then the message out of a provider's JSON."""
    error = " ".join(redact(error[:10_000]).split())
    error = re.sub(r"Error code: (\d{3}) -", r"HTTP \1:", error)
    body = re.search(r"HTTP \d{3}: (?=[\[{])", error)
    values = re.findall(r"""["'](?:message|error|detail|code|param)["']: ?(["'])((?:\\.|.)*?)\1(?=[,}])""", error)
    if body and values:
        error = error[: body.end()] + " · ".join(dict.fromkeys(value for _, value in values if value))
    return error if len(error) <= _MAX_ERROR else error[: _MAX_ERROR - 1] + "…"
