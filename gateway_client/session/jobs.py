"""The queue of what a session has been asked to do."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from gateway_client.errors import DeclinedError, DialError
from gateway_client.rules.choice import Choice
from gateway_client.session.events import Changed, Listener, Prompt, Unsent

T = TypeVar("T")
What = Prompt | Choice | str | None  # a word for other work; None for housekeeping that the user need not see


class Job:
    def __init__(self, what: What, run: Callable[[], Awaitable[Any]], *, opens: bool) -> None:
        self.what, self.run = what, run
        self.opens = opens  # it needs no open conversation
        self.committed = False  # too far along to be taken back
        self.sent = False  # Hermes may have it, so it must never run again
        self.done: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self.done.add_done_callback(lambda done: done.cancelled() or done.exception())  # nobody has to await it


class Jobs:
    def __init__(self, emit: Listener) -> None:
        self._emit = emit
        self.queue: deque[Job] = deque()
        self.current: Job | None = None

    @property
    def waiting(self) -> list[Prompt | Choice | str]:
        """What has not happened yet, in order."""
        return [job.what for job in self.queue if job.what and not (job.sent and isinstance(job.what, Prompt))]

    def add(self, what: What, run: Callable[[], Awaitable[T]], *, first: bool, opens: bool) -> asyncio.Future[T]:
        job = Job(what, run, opens=opens)
        self.queue.insert(self.current in self.queue if first else len(self.queue), job)
        return job.done

    def start(self) -> Job:
        """A prompt commits itself later. A pick can be made again, and other work cannot."""
        self.current = job = self.queue[0]
        job.committed, job.sent = not isinstance(job.what, Prompt), isinstance(job.what, str)
        return job

    def take_back(self, *kinds: type) -> None:
        """Drop the waiting jobs of these kinds."""
        for job in list(self.queue):
            if job.what and isinstance(job.what, kinds) and not job.committed:
                self.end(job, DeclinedError("Taken back"))

    def end(self, job: Job, outcome: object) -> None:
        """An `outcome` that is an error fails the job, and gives its prompt back unless Hermes has it."""
        if job not in self.queue:
            return
        self.queue.remove(job)
        if isinstance(outcome, DialError) and isinstance(job.what, Prompt) and not job.sent:
            self._emit(Unsent(job.what))
        if isinstance(outcome, DialError) and not job.done.done():
            job.done.set_exception(outcome)
        elif not job.done.done():
            job.done.set_result(outcome)
        self._emit(Changed())
