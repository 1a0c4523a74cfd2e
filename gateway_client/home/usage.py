"""Reading Hermes's `state.db`, never writing it and never holding its lock for long."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from gateway_client.errors import DatabaseError
from gateway_client.home.paths import Home

# Without a write-ahead log, a reader keeps Hermes from committing. One slice holds the lock for some 10 ms.
_SLICE = 5_000
_BUSY_SECONDS = 1.0

# SQLite columns hold any type; `|| ''` and `+ 0` force the one that we expect.
_USAGE = """
SELECT CASE WHEN task <> '' THEN task
            WHEN billing_provider = 'moa' THEN 'moa'
            WHEN (SELECT instr(model_config, '"_delegate_from"') FROM sessions WHERE id = session_id) THEN 'delegation'
            ELSE 'main' END || '',
       coalesce(model, '') || '', coalesce(billing_provider, '') || '', coalesce(billing_base_url, '') || '',
       CASE WHEN actual_cost_usd + 0 > 0 OR estimated_cost_usd + 0 > 0 THEN 'hermes'
            WHEN cost_status = 'included' THEN 'included'
            ELSE 'unpriced' END,
       total(CASE WHEN actual_cost_usd + 0 > 0 THEN actual_cost_usd ELSE estimated_cost_usd END),
       total(api_call_count), total(input_tokens), total(cache_read_tokens), total(cache_write_tokens),
       total(output_tokens), total(reasoning_tokens)
FROM session_model_usage
WHERE rowid BETWEEN :first AND :last AND coalesce(last_seen, first_seen, :since) >= :since
GROUP BY 1, 2, 3, 4, 5
"""
_NEXT_ROW = "SELECT min(rowid) FROM session_model_usage WHERE rowid > ?"
_TITLES = """
SELECT title || '', coalesce(started_at + 0, 0),
       (SELECT coalesce(max(model), '') || '' FROM session_model_usage
        WHERE session_id = id AND task = 'title_generation')
FROM sessions WHERE title <> '' ORDER BY started_at DESC LIMIT ?
"""


class Tokens(NamedTuple):
    """`input` leaves out the cached tokens. `reasoning` is part of `output`."""

    calls: int = 0
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0

    @property
    def total(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    @property
    def reasoning_share(self) -> float:
        """Of the output."""
        return min(self.reasoning / self.output, 1.0) if self.output else 0.0

    def plus(self, other: Tokens) -> Tokens:
        return Tokens(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))


class Usage(NamedTuple):
    """`task` is an auxiliary task, or `main`, `delegation` or `moa`. `basis` is `hermes`, `included` or `unpriced`."""

    task: str
    model: str
    provider: str
    base_url: str
    basis: str
    cost: float
    tokens: Tokens


def read_usage(home: Home, since: float) -> list[Usage]:
    """Totals per task and route, over the sessions that used them at or after `since`."""
    totals: dict[tuple[str, ...], Usage] = {}
    with _open(home) as database:
        last = -1
        while (first := database.execute(_NEXT_ROW, (last,)).fetchall()[0][0]) is not None:
            last = first + _SLICE - 1
            for row in database.execute(_USAGE, {"first": first, "last": last, "since": since}).fetchall():
                usage = Usage._make((*row[:6], Tokens(*map(int, row[6:]))))
                if seen := totals.get(row[:5]):
                    usage = usage._replace(cost=usage.cost + seen.cost, tokens=usage.tokens.plus(seen.tokens))
                totals[row[:5]] = usage
    return list(totals.values())


def read_titles(home: Home, count: int) -> list[tuple[str, float, str]]:
    """The newest session titles, each with the time at which its session began and the model that wrote it."""
    with _open(home) as database:
        return database.execute(_TITLES, (count,)).fetchall()


def has_database(home: Home) -> bool:
    return (home.path / "state.db").exists()


@contextlib.contextmanager
def _open(home: Home) -> Iterator[sqlite3.Connection]:
    path = home.path / "state.db"
    if not has_database(home):
        raise DatabaseError(f"Hermes has recorded no usage yet: {path} does not exist")
    try:
        uri = f"{path.as_uri()}?mode=ro"
        with contextlib.closing(sqlite3.connect(uri, timeout=_BUSY_SECONDS, uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise DatabaseError(f"{path} is locked by another program; try again in a moment") from error
        if "no such" in str(error):
            raise DatabaseError(f"{path} has an unfamiliar layout ({error}); is it from another Hermes?") from error
        raise DatabaseError(f"Cannot read {path}: {error}") from error
