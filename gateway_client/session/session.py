"""A conversation with Hermes that outlives its gateway.

Prompts, picks and the like wait in one queue and run in order, each when the agent is built and idle. So a prompt
always gets the pick made before it, and no caller ever waits unless it awaits the future that it is given.
"""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from typing import Literal, TypeVar

from gateway_client.catalogue import Catalogue
from gateway_client.errors import DeclinedError, DialError, GatewayError, GatewayGoneError, RefusedError, UsageError
from gateway_client.home.meddling import config_kept, is_discovery
from gateway_client.home.paths import Home
from gateway_client.rules.choice import Choice, Route, check_route
from gateway_client.rules.effort import DEFAULT, Effort, parse_level
from gateway_client.rules.setup import Plan, Setup
from gateway_client.rules.tree import Json
from gateway_client.session.conversation import LATEST, Conversation
from gateway_client.session.dial import Dial
from gateway_client.session.events import Changed, Listener, Noted, Prompt, Switched, Turn, Unsent, refuse_questions
from gateway_client.session.jobs import Jobs, What
from gateway_client.session.live import Live
from gateway_client.session.questions import Questions
from gateway_client.session.turns import Turns
from gateway_client.settings import Settings
from gateway_client.wire.frames import Notification, Request
from gateway_client.wire.gateway import Gateway
from gateway_client.wire.handshake import shake_hands
from gateway_client.wire.transport import Transport

T = TypeVar("T")
Phase = Literal["starting", "ready", "switching", "working", "no agent", "reconnecting", "offline"]

MAX_PROMPT_CHARACTERS = 16 * 2**20

_RETRY_SECONDS = (0, 0.5, 2, 5)
_STEADY_SECONDS = 60  # a gateway that ran this long starts the count of tries anew
_POLL_SECONDS = 0.01


class Session:
    """`connect` makes a new transport for each try. `cwd` is the folder to work in, if the gateway is local.

    A caller that has a `catalogue` and has read the `config` passes them, so that model and effort show at once.
    """

    def __init__(
        self,
        connect: Callable[[], Transport],
        home: Home,
        settings: Settings,
        *,
        cwd: str | None = None,
        launch: Choice = Choice(),
        listener: Listener = refuse_questions,
        catalogue: Callable[[], Catalogue] | None = None,
        config: Json | None = None,
    ) -> None:
        self.emit, self.cwd, self._connect, self.home = listener, cwd, connect, home
        self.jobs, self._questions = Jobs(listener), Questions(listener)
        self.dial = Dial(home, settings, catalogue, launch, self._questions, listener, config or {})
        self.turns = Turns(listener, self.dial.answered)
        self.conversation = Conversation(home, self.dial, self.turns, listener, local=cwd is not None)
        self.gateway: Gateway | None = None
        self.live: Live | None = None
        self.problem = ""  # why it is offline or reconnecting
        self._link: Phase | None = "starting"
        self._tries = 0
        self._restarting = False
        self._wake: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.task = asyncio.create_task(self._run())
        self.task.add_done_callback(lambda _: [job.done.cancel() for job in self.jobs.queue])

    @property
    def phase(self) -> Phase:
        if self._link or self.turns.running:
            return self._link or "working"
        if self.jobs.queue:
            return "switching" if isinstance(self.jobs.queue[0].what, Choice | None) else "working"
        return "no agent" if self.live and self.live.error else "ready"

    @property
    def upcoming(self) -> Setup:
        """What a prompt would get that was sent now."""
        plan = self.dial.plan
        for job in self.jobs.queue:
            if isinstance(job.what, Choice):
                plan = plan.changed_by(job.what)
            elif isinstance(job.what, Prompt):
                plan = Plan(plan.standing)
        return plan.next

    @property
    def stored_key(self) -> str:
        """What to resume this conversation by; empty until it has a prompt."""
        return self.live.key if self.live and self.conversation.stored else ""

    def effort_for(self, route: Route) -> Effort:
        """The effort that a switch to `route` would keep."""
        return self.dial.effort_of(self.upcoming._replace(route=route))

    def pick(self, choice: Choice) -> asyncio.Future[Switched]:
        check_route(choice.route)
        if choice.effort is not None and choice.effort != DEFAULT:
            choice = choice._replace(effort=parse_level(choice.effort, "/model --reasoning"))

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
        """Apply a changed default effort or override to this conversation, unless it has a pin."""
        return self.enqueue(None, self.dial.follow_plan, first=first)

    def new(self) -> asyncio.Future[None]:
        return self.enqueue("new conversation", self.conversation.create, opens=True)

    def resume(self, key: str = LATEST) -> asyncio.Future[None]:
        """Go over to a stored conversation, by its id or its title."""
        return self.enqueue("resume", lambda: self.conversation.resume(key), opens=True)

    def restart(self) -> asyncio.Future[None]:
        """Go on with a new local gateway, which reads .env anew. Its `reload.env` would forget exported keys."""

        async def confirm() -> None:
            await self.dial.switcher.confirm_closing("Hermes has to restart to read its keys", "Restart")
            self._link, self._restarting = "starting", True

        return self.enqueue("restart", confirm)

    def enqueue(
        self, what: What, run: Callable[[], Awaitable[T]], *, first: bool = False, opens: bool = False
    ) -> asyncio.Future[T]:
        """Run something in its turn, or `first`, straight after the current job. A failure is also a `Noted`."""
        done = self.jobs.add(what, run, first=first, opens=opens)
        self.wake()
        return done

    def wake(self) -> None:
        """Look at the queue again, and try to connect if offline."""
        if not self._wake.done():
            self._wake.set_result(None)
        self.emit(Changed())

    async def call(self, method: str, /, **params: object) -> Json:
        """Call the gateway as soon as there is one, past the queue."""
        live = await self._when(lambda live: not live.gateway.gone and not self._restarting)
        return await live.gateway.call(method, **params)

    async def opened(self) -> Live:
        """The open conversation, for calls about it that need not wait their turn."""
        return await self._when(lambda live: bool(live.id) and self._link is None)

    async def close(self) -> None:
        self.task.cancel()
        await asyncio.wait([self.task])
        self._questions.withdraw_all()
        await self._stop_gateway()
        self.turns.abandon()
        if not self.task.cancelled():
            self.task.result()

    async def _stop_gateway(self) -> None:
        stalled = self.jobs.current in self.jobs.queue and self.phase == "switching"  # a switch blocks every call
        live = self.live if self.live and self.live.id and self.live.info and not stalled else None
        with contextlib.suppress(GatewayError):
            if live and self.turns.running:
                await live.call("session.interrupt", 2)
            if live:
                await live.call("session.close", 5)
        if self.gateway:
            await self.gateway.close(gently=bool(live))

    async def _when(self, ready: Callable[[Live], bool]) -> Live:
        while not (self.live and ready(self.live)):
            if self._link == "offline" or self.task.done():
                raise GatewayGoneError(self.problem or "The session is closed")
            await asyncio.sleep(_POLL_SECONDS)
        return self.live

    async def _run(self) -> None:
        """Serve the queue, starting a new gateway whenever one is lost."""
        while True:
            began = time.monotonic()
            try:
                async with config_kept(self.home, is_discovery):
                    live = await self._start_gateway()
                await self._serve(live)
                await self._stop_gateway()
            except DialError as error:
                self._tries = 0 if time.monotonic() > began + _STEADY_SECONDS else self._tries
                await self._recover(error)

    async def _start_gateway(self) -> Live:
        self.gateway = Gateway(self._connect(), lambda frame: self.live.take(frame) if self.live else None)
        live = Live(await shake_hands(self.gateway), self.cwd, self._take)
        live.key = self.live.key if self.live else ""
        self.live = self.dial.switcher.live = live
        self._restarting = False
        self.dial.modern = live.dialect.modern
        return live

    async def _serve(self, live: Live) -> None:
        """Returns when a restart is wanted."""
        jobs = self.jobs
        if live.key:
            await self.conversation.rejoin()
            self.follow_config(first=True)
            if self._link == "reconnecting":
                self.emit(Noted("Reconnected.", "quiet"))
        while not self._restarting:
            if not live.id and not (jobs.queue and jobs.queue[0].opens):
                await self._open_first()
            if live.id:
                self._link, self.problem = None, ""
            self.emit(Changed())
            self._wake = asyncio.get_running_loop().create_future()
            if self.turns.running or not jobs.queue:
                await live.gateway.wait(self.turns.running or self._wake, None, "")
                continue
            if live.id:
                await live.idle()
            if jobs.queue and not self.turns.running:  # either may have changed meanwhile
                await self._run_next()

    async def _run_next(self) -> None:
        job = self.jobs.start()
        try:
            self.jobs.end(job, None if job.done.done() else await job.run())
        except GatewayGoneError:
            raise
        except DialError as error:
            if not job.done.done():
                self.emit(Noted(str(error), "quiet" if isinstance(error, DeclinedError) else "error"))
                self.jobs.end(job, error)
                self.jobs.take_back(Prompt)  # they were meant to run after it, not in spite of it
            self.jobs.end(job, error)
        if job.what:
            self._tries = 0

    async def _open_first(self) -> None:
        """If the command line's choice is refused, the conversation opens without it, but no prompt runs unasked."""
        try:
            await self.conversation.create()
        except (UsageError, RefusedError) as error:
            self.emit(Noted(str(error), "error"))
            self.jobs.take_back(Prompt)
            self.dial.launch = Choice()
            await self.conversation.create()

    async def _run_turn(self, prompt: Prompt) -> Turn:
        assert self.jobs.current and self.live
        turn = await self.conversation.run(self.jobs.current, prompt)
        if turn.status != "complete":
            for steer in self.turns.steers:
                self.emit(Unsent(Prompt(steer)))
        elif self.turns.steers and not self.live.dialect.keeps_late_steers:
            self.send("\n\n".join(self.turns.steers), first=True)
        if self.dial.plan.once:
            self.dial.plan = Plan(self.dial.plan.standing)
            self.follow_config(first=True)
        return turn

    async def _recover(self, error: DialError) -> None:
        """Return when it is time for the next try: after a pause or, once those are used up, when asked."""
        self.problem, self._link = str(error), "reconnecting"
        self.turns.abandon()
        self._questions.withdraw_all()
        if (job := self.jobs.current) and job.sent:
            self.jobs.end(job, error)
        self.jobs.current = None
        if self.gateway:
            await self.gateway.close()
        if self.live and self._tries < len(_RETRY_SECONDS):
            self.emit(Changed() if self._tries else Noted(f"{error}. Reconnecting…", "warning"))
            await asyncio.sleep(_RETRY_SECONDS[self._tries])
            self._tries += 1
            return
        self._link, self._tries = "offline", 0
        self._wake = asyncio.get_running_loop().create_future()
        self.emit(Noted(str(error), "error"))
        for job in list(self.jobs.queue):
            self.jobs.end(job, error)
        await self._wake
        self._link = "reconnecting"

    def _take(self, frame: Notification | Request) -> None:
        assert self.live
        if isinstance(frame, Notification):
            self.turns.take(frame)
        self._questions.take(self.live.dialect, frame)
