"""A conversation with Hermes that outlives its gateway.

Prompts, picks and the like wait in one queue and run in order, each when the agent is built and idle. So a prompt
always gets the pick made before it, and no caller ever waits unless it awaits the future that it is given.
"""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, Literal, NamedTuple, TypeVar

from gateway_client.catalogue import Catalogue
from gateway_client.errors import DeclinedError, DialError, GatewayError, GatewayGoneError, RefusedError, UsageError
from gateway_client.home.meddling import config_kept, is_discovery
from gateway_client.home.paths import Home
from gateway_client.rules.choice import Choice, Route, check_route
from gateway_client.rules.effort import DEFAULT, Effort, parse_level
from gateway_client.rules.setup import Plan, Setup
from gateway_client.rules.tree import Json, KeyPath, sequence, string
from gateway_client.session import events
from gateway_client.session.attachments import attach
from gateway_client.session.dial import Dial
from gateway_client.session.events import Changed, Listener, Loaded, Noted, Prompt, Switched, Turn, Unsent
from gateway_client.session.live import Live
from gateway_client.session.questions import Questions
from gateway_client.session.transcript import read_messages
from gateway_client.session.turns import Turns
from gateway_client.settings import Settings
from gateway_client.wire.frames import Notification, Request
from gateway_client.wire.gateway import Gateway
from gateway_client.wire.handshake import shake_hands
from gateway_client.wire.transport import Transport

T = TypeVar("T")
Phase = Literal["starting", "ready", "switching", "working", "no agent", "reconnecting", "offline"]

MAX_PROMPT_CHARACTERS = 16 * 2**20
LATEST = ""  # for `resume`

_RETRY_SECONDS = (0, 0.5, 2, 5)
_OPENING_SECONDS = 0.02
_STEADY_SECONDS = 60  # a gateway that ran this long starts the count of tries anew


class Job(NamedTuple):
    what: Prompt | Choice | str
    run: Callable[[], Awaitable[Any]]
    done: asyncio.Future[Any]
    opens: bool = False  # it needs no open conversation, as it brings its own


class Session:
    """`connect` makes a new transport for each try. `cwd` is the folder on the gateway's machine, if we know one.

    A caller that has a `catalogue` and has read the `config` passes them, so that model and effort show at once.
    """

    def __init__(
        self,
        connect: Callable[[], Transport],
        home: Home,
        settings: Settings,
        *,
        cwd: str | None = None,
        launch: Choice = Choice(),  # noqa: B008
        listener: Listener = events.refuse_questions,
        catalogue: Callable[[], Catalogue] | None = None,
        config: Json | None = None,
    ) -> None:
        self.emit, self.cwd, self._connect, self._home = listener, cwd, connect, home
        self.questions = Questions(listener)
        self.dial = Dial(home, settings, catalogue, launch, self.questions, listener)
        if config:
            self.dial.switcher.config = config
            with contextlib.suppress(UsageError):  # it is raised again, and reported, when the conversation opens
                self.dial.expect(self.dial.defaults())
        self.turns = Turns(listener, self.dial.answered)
        self.live: Live | None = None
        self.problem = ""  # why it is offline or reconnecting
        self.gateway: Gateway | None = None
        self._jobs: deque[Job] = deque()
        self._current: Job | None = None
        self._sent: Prompt | None = None  # the current job's, from the moment that Hermes may have it
        self._link: Phase | None = "starting"
        self._tries = 0
        self._stored = False
        self._wake: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._connected = asyncio.Event()
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(lambda _: [job.done.cancel() for job in self._jobs])

    @property
    def phase(self) -> Phase:
        if self._link or self.turns.running:
            return self._link or "working"
        if self._jobs:
            return "switching" if isinstance(self._jobs[0].what, Choice) else "working"
        return "no agent" if self.live and self.live.error else "ready"

    @property
    def waiting(self) -> list[Prompt | Choice | str]:
        """What has not happened yet, in order."""
        return [job.what for job in self._jobs if job.what is not self._sent and job.what != Choice()]

    @property
    def upcoming(self) -> Setup:
        """What a prompt would get that was sent now."""
        plan = Plan(self.dial.plan.standing) if self._sent else self.dial.plan
        for what in self.waiting:
            if isinstance(what, Choice):
                plan = plan.changed_by(what)
            elif isinstance(what, Prompt):
                plan = Plan(plan.standing)
        return plan.next

    @property
    def stored_key(self) -> str:
        """What to resume this conversation by; empty until it has a prompt."""
        return self.live.key if self.live and self._stored else ""

    def effort_for(self, route: Route) -> Effort:
        """The effort that a switch to `route` would keep."""
        return self.dial.effort_of(self.upcoming._replace(route=route))

    def pick(self, choice: Choice) -> asyncio.Future[Switched]:
        check_route(choice.route)
        if choice.effort not in (None, DEFAULT):
            choice = choice._replace(effort=parse_level(choice.effort or "", "/model --reasoning"))

        async def switch() -> Switched:
            before, switched = self.dial.route, await self.dial.pick(choice)
            if switched.route != before:
                self.turns.context_size = self.dial.facts(switched.route).context or self.turns.context_size
            self.emit(switched)
            return switched

        return self.enqueue(choice, switch)

    def send(self, prompt: Prompt | str, *, first: bool = False) -> asyncio.Future[Turn]:
        whole = Prompt(prompt) if isinstance(prompt, str) else prompt
        if len(whole.text) > MAX_PROMPT_CHARACTERS:
            raise UsageError(f"A prompt may have at most {MAX_PROMPT_CHARACTERS:,} characters")
        return self.enqueue(whole, lambda: self._run_turn(whole), first=first)

    def follow_config(self, *, first: bool = False) -> asyncio.Future[None]:
        """Apply a changed default or override to this conversation, unless it has a pin."""

        async def follow() -> None:
            await self.dial.read_config()
            await self.dial.follow_plan()

        return self.enqueue(Choice(), follow, first=first)

    def new(self) -> asyncio.Future[None]:
        return self.enqueue("new conversation", self._create, opens=True)

    def resume(self, key: str = LATEST) -> asyncio.Future[None]:
        """Go over to a stored conversation, by its id or its title."""
        return self.enqueue("resume", lambda: self._resume(key), opens=True)

    def enqueue(
        self, what: Prompt | Choice | str, run: Callable[[], Awaitable[T]], *, first: bool = False, opens: bool = False
    ) -> asyncio.Future[T]:
        """Run something in its turn, or `first`, straight after the current job. A failure is also a `Noted`."""
        done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        done.add_done_callback(lambda done: done.cancelled() or done.exception())  # nobody has to await it
        self._jobs.insert(bool(self._current) if first else len(self._jobs), Job(what, run, done, opens))
        self.wake()
        return done

    def take_back(self, *kinds: type) -> None:
        """Drop the waiting jobs of these kinds. Prompts are given back as `Unsent`."""
        for job in list(self._jobs):
            started = job is self._current and (job.what is self._sent or not isinstance(job.what, Prompt))
            if isinstance(job.what, kinds) and job.what != Choice() and not started:
                self._end(job, DeclinedError("Taken back"))

    def wake(self) -> None:
        """Look at the queue again, and try to connect if offline."""
        if not self._wake.done():
            self._wake.set_result(None)
        self.emit(Changed())

    async def call(self, method: str, /, **params: object) -> Json:
        """Call the gateway at once, past the queue."""
        await self._connected.wait()
        if self._link == "offline" or not self.gateway:
            raise GatewayGoneError(self.problem)
        return await self.gateway.call(method, **params)

    async def opened(self) -> Live:
        """The open conversation, for calls that need not wait their turn."""
        while not (self.live and self.live.id and self._link is None):
            if self._link == "offline":
                raise GatewayGoneError(self.problem)
            await asyncio.sleep(_OPENING_SECONDS)
        return self.live

    async def close(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])
        self.questions.withdraw_all()
        if self.gateway:
            with contextlib.suppress(GatewayError):
                if self.live and self.live.id and self.turns.running:
                    await self.live.call("session.interrupt", 2)
                if self.live and self.live.id and self.live.info:
                    await self.live.call("session.close", 5)
            await self.gateway.close(gently=bool(self.live and self.live.info))
        self.turns.abandon()
        if not self.task.cancelled():
            self.task.result()

    async def _run(self) -> None:
        """Serve the queue, starting a new gateway whenever one is lost."""
        while True:
            began = time.monotonic()
            try:
                async with config_kept(self._home, is_discovery):
                    await self._start_gateway()
                await self._serve()
            except DialError as error:
                self._connected.clear()
                self.problem, self._link = str(error), "reconnecting"
                self._tries = 0 if time.monotonic() > began + _STEADY_SECONDS else self._tries
                await self._recover(error)

    async def _start_gateway(self) -> None:
        self.gateway = Gateway(self._connect(), lambda frame: self.live.take(frame) if self.live else None)
        live = Live(await shake_hands(self.gateway), self.cwd, self._take)
        await self.dial.read_config()
        live.key = self.live.key if self.live else ""
        self.live = self.dial.switcher.live = live
        self.dial.modern = live.dialect.modern
        self._connected.set()

    async def _serve(self) -> None:
        live = self.live
        assert live
        while True:
            if not live.id and (live.key or not (self._jobs and self._jobs[0].opens)):
                await (self._reattach() if live.key else self._create_first())
            if self._link and live.id:
                self._link, self.problem = None, ""
            self.emit(Changed())
            self._wake = asyncio.get_running_loop().create_future()
            if not self._jobs or self.turns.running:
                await live.gateway.wait(self._wake, None, "")
                continue
            self._current = job = self._jobs[0]
            try:
                if live.id:
                    await live.idle()
                result = None if job.done.done() else await job.run()
            except GatewayGoneError:
                raise
            except DialError as error:
                self.emit(Noted(str(error), "quiet" if isinstance(error, DeclinedError) else "error"))
                self._end(job, error)
                self.take_back(Prompt)  # they were meant to run after it, not in spite of it
            else:
                self._tries = 0
                self._end(job, result)
            self._current = self._sent = None

    async def _recover(self, error: DialError) -> None:
        self.turns.abandon()
        self.questions.withdraw_all()
        job, self._current = self._current, None
        if job and (self._sent or isinstance(job.what, str)):  # it may have happened, so it must not run again
            self._end(job, error)
        if self._sent:
            self.dial.plan = Plan(self.dial.plan.standing)
            self.dial.switcher.turn_ended()
        if self.gateway:
            await self.gateway.close(gently=False)
        if self.live:
            self.live.id = ""
        if self.live and self._tries < len(_RETRY_SECONDS):
            if not self._tries:
                self.emit(Noted(f"{error}. Reconnecting…", "warning"))
            self.emit(Changed())
            await asyncio.sleep(_RETRY_SECONDS[self._tries])
            self._tries += 1
            return
        self._link, self._tries = "offline", 0
        self._connected.set()
        self.emit(Noted(str(error), "error"))
        for job in list(self._jobs):
            self._end(job, error)
        self._wake = asyncio.get_running_loop().create_future()
        self.emit(Changed())
        await self._wake
        self._link = "reconnecting"
        self._connected.clear()

    def _end(self, job: Job, outcome: object) -> None:
        if job not in self._jobs:
            return
        self._jobs.remove(job)
        if isinstance(outcome, DialError) and isinstance(job.what, Prompt) and job.what is not self._sent:
            self.emit(Unsent(job.what))
        if isinstance(outcome, DialError) and not job.done.done():
            job.done.set_exception(outcome)
        elif not job.done.done():
            job.done.set_result(outcome)
        self.emit(Changed())

    def _take(self, frame: Notification | Request) -> None:
        assert self.live
        running = self.turns.running
        if isinstance(frame, Notification):
            self.turns.take(frame)
        self.questions.take(self.live.dialect, frame)
        if running and running is not self.turns.running:
            self.wake()

    async def _run_turn(self, prompt: Prompt) -> Turn:
        live, job = self.live, self._current
        assert live and job
        await self.dial.verify()
        if job.done.done():
            raise DeclinedError("Taken back")
        self._current = self._jobs[0] = job._replace(what="attaching")  # too late to take back from here on
        try:
            text = await attach(live, prompt, local=self.cwd is not None)
        finally:
            self._current = self._jobs[0] = job
        first, self._sent, self._stored = not self._stored, prompt, True
        self.emit(events.Started(prompt))
        running = self.turns.begin()
        async with config_kept(self._home, _is_greeting) if first else contextlib.nullcontext():
            try:
                await live.call("prompt.submit", text=text, queued=True)
            except GatewayError as error:
                self.turns.abandon()
                self._sent = prompt if isinstance(error, GatewayGoneError) else None
                raise
            await live.gateway.wait(running, None, "")
        turn = running.result()
        if not live.dialect.keeps_late_steers or turn.status != "complete":
            for steer in reversed(self.turns.steers):
                self.send(steer, first=True) if turn.status == "complete" else self.emit(Unsent(Prompt(steer)))
        if self.dial.plan.once:
            self.dial.plan = Plan(self.dial.plan.standing)
            self.follow_config(first=True)
        return turn

    async def _create_first(self) -> None:
        """If the command line's choice is refused, the conversation opens without it, but no prompt runs unasked."""
        try:
            await self._create()
        except (UsageError, RefusedError) as error:
            self.emit(Noted(str(error), "error"))
            self.take_back(Prompt)
            self.dial.launch = Choice()
            await self._create()

    async def _create(self) -> None:
        live = self.live
        assert live
        if live.id:
            await self.dial.switcher.confirm_closing("A new conversation closes this one", "Start a new one")
        await self.dial.read_config()
        plan, replaces = self.dial.defaults(), bool(live.id)
        await live.create(plan.next.route, plan.next.usable_pin(self.dial.facts(plan.next.route)))
        self.dial.expect(plan)
        self._stored = False
        self.turns.forget()
        self.emit(Loaded([]) if replaces else Changed())
        await self.dial.created(plan)

    async def _resume(self, key: str) -> None:
        live = self.live
        assert live
        if key == LATEST and not (key := string(await live.gateway.call("session.most_recent"), "session_id")):
            raise UsageError("There is no conversation to resume")
        if live.id:
            await self.dial.switcher.confirm_closing("Resuming another conversation closes this one", "Resume")
        if not (reply := await live.resume(key)):
            raise UsageError(f"There is no conversation with the id or title {key!r}")
        self._stored = True
        self.turns.forget()
        self.emit(Loaded(read_messages(reply)))
        await self.dial.read_config()
        self._rejoin(reply)
        await self.dial.resumed(busy=bool(self.turns.running))

    async def _reattach(self) -> None:
        """After a lost connection: the same conversation, model and effort."""
        setup, cut = self.dial.plan.next, self._sent
        reply = await self.dial.switcher.restore(setup.route, setup.pin, transcript=True)
        await self.dial.switcher.begin()
        messages, self._sent = read_messages(reply), None
        last = next((message.text for message in reversed(messages) if message.role == "user"), "")
        if self.cwd is None or reply.get("running"):  # a remote turn went on without us
            self.emit(Loaded(messages))
        if self._rejoin(reply):
            self.follow_config(first=True)
            return
        if cut and cut.text.strip() not in last:
            self.emit(Unsent(cut))
        elif cut and messages[-1].role != "assistant":
            self.emit(Noted("The turn was cut short, and is not run again unless you /retry.", "warning"))
        try:
            await self.dial.follow_plan()
        except GatewayGoneError:
            raise
        except DialError as error:
            self.emit(Noted(str(error), "error"))
            self.take_back(Prompt)
        self.emit(Noted("Reconnected.", "quiet"))

    def _rejoin(self, reply: Json) -> bool:
        """Follow the turn that a resumed conversation is in the middle of, if it is."""
        if not reply.get("running") or reply.get("auto_continue"):
            return False
        self.turns.begin(said=string(reply, "inflight", "assistant"))
        for request in sequence(reply, "open_requests"):
            self._take(Request(request["id"], string(request, "method"), request.get("params") or {}))
        return True


def _is_greeting(path: KeyPath, old: object, new: object) -> bool:
    """Hermes 0.22 notes its very first prompt in config.yaml, rewriting the file. Its stored sessions say the same."""
    return path[0] == "onboarding"
