"""Watching Hermes's log for background tasks that failed or fell back."""

from __future__ import annotations

import os

from gateway_client.home.paths import Home
from gateway_client.rules.doctor.log_reader import LogReader
from gateway_client.rules.doctor.outcome import Outcome

MAX_READ = 5 << 20  # the size at which Hermes starts a new log


class LogWatch:
    """Starts at the log's present end, unless asked for its `history`. A missing or unreadable log says nothing."""

    def __init__(self, home: Home, *, history: bool = False) -> None:
        self._path = home.path / "logs" / "agent.log"
        self._reader = LogReader()
        self._inode, self._offset = (0, 0) if history else self._end()

    @property
    def latest(self) -> dict[str, Outcome]:
        """Each task's most recent call, good or bad."""
        return self._reader.latest

    def poll(self) -> list[Outcome]:
        """The failures and fallbacks logged since the last poll. Costs one `stat` when the log has not grown."""
        inode, size = self._end()
        if inode != self._inode or size < self._offset:
            self._inode, self._offset = inode, 0
        if size == self._offset:
            return []
        start = max(self._offset, size - MAX_READ)
        try:
            with self._path.open("rb") as file:
                data = os.pread(file.fileno(), size - start, start)
        except OSError:
            return []
        whole_lines = data[: data.rfind(b"\n") + 1]
        self._offset = start + len(whole_lines)
        return self._reader.feed(whole_lines.decode(errors="replace"))

    def _end(self) -> tuple[int, int]:
        try:
            status = self._path.stat()
        except OSError:
            return 0, 0
        return status.st_ino, status.st_size
