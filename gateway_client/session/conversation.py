"""The steps of a conversation on a gateway that is up and idle: opening it, running a prompt, rejoining it."""

from __future__ import annotations

import contextlib
from functools import partial

from gateway_client.errors import DeclinedError, GatewayError, GatewayGoneError, RefusedError, UsageError
from gateway_client.home.meddling import config_kept
from gateway_client.home.paths import Home
from gateway_client.rules.setup import Plan
from gateway_client.rules.tree import Json, KeyPath, mapping, sequence, string
from gateway_client.session.attachments import attach
from gateway_client.session.dial import Dial
from gateway_client.session.events import Changed, Listener, Loaded, Message, Noted, Prompt, Started, Turn, Unsent
from gateway_client.session.jobs import Job
from gateway_client.session.live import Live
from gateway_client.session.transcript import as_written, read_messages
from gateway_client.session.turns import Turns
from gateway_client.wire.frames import Request

LATEST = ""  # for `resume`


class Conversation:
    """`local` says that the gateway runs on this machine."""

    def __init__(self, home: Home, dial: Dial, turns: Turns, emit: Listener, *, local: bool) -> None:
        self._home, self._dial, self._turns, self._emit, self._local = home, dial, turns, emit, local
        self.stored = False  # Hermes stores a conversation with its first prompt
        self._sent: list[Prompt] = []
        self._cut: Prompt | None = None  # the prompt whose turn lost its gateway

    @property
    def _live(self) -> Live:
        return self._dial.switcher.live

    async def create(self) -> None:
        live, dial = self._live, self._dial
        if replaces := bool(live.id):
            await dial.switcher.confirm_closing("A new conversation closes this one", "Start a new one")
        await dial.read_config()
        plan = dial.defaults()
        await live.create(plan.next.route, plan.next.usable_pin(dial.facts(plan.next.route)))
        dial.expect(plan)
        self.stored, self._sent = False, []
        self._turns.forget()
        self._emit(Loaded([]) if replaces else Changed())
        await dial.created(plan)

    async def resume(self, key: str) -> None:
        live, dial = self._live, self._dial
        if key == LATEST and not (key := string(await live.gateway.call("session.most_recent"), "session_id")):
            raise UsageError("There is no conversation to resume")
        if live.id and key != live.key:
            await dial.switcher.confirm_closing("Resuming another conversation closes this one", "Resume")
        if not (reply := await live.resume(key)):
            raise UsageError(f"There is no conversation with the id or title {key!r}")
        self.stored, self._sent = True, []
        self._turns.forget()
        self._emit(Loaded(read_messages(reply)))
        self._join_turn(reply)
        await dial.read_config()
        await dial.resumed(busy=bool(self._turns.running))

    async def run(self, job: Job, prompt: Prompt) -> Turn:
        live = self._live
        await self._dial.verify()
        if job.done.done():
            raise DeclinedError("Taken back")
        job.committed = True
        text = await attach(live, prompt, local=self._local)
        kept = contextlib.nullcontext() if self.stored else config_kept(self._home, _is_greeting)
        job.sent = self.stored = True
        self._sent.append(prompt)
        self._emit(Started(prompt))
        running = self._turns.begin()
        async with kept:
            try:
                await live.call("prompt.submit", text=text, queued=True)
                await live.gateway.wait(running, None, "")
            except GatewayGoneError:
                self._cut, self._dial.plan = prompt, Plan(self._dial.plan.standing)
                self._dial.switcher.turn_ended()
                raise
            except GatewayError:
                job.sent = False
                self._sent.pop()
                self._turns.abandon()
                raise
        return running.result()

    async def undo(self) -> Prompt:
        """Take the last turn out, and give its prompt as it was written, not as Hermes has expanded it."""
        live = self._live
        live.check_built()
        if not (asked := _prompts(read_messages(await live.call("session.activate")))):
            raise UsageError("There is no turn to take back")
        undone = ""
        while not as_written(undone):  # a switch notice counts as a turn of its own
            undone = await self._rewind()
        self._emit(Loaded(messages := read_messages(await live.call("session.activate"))))
        # For 0.22, a prompt that was never answered belongs to the next turn, and goes with it.
        unanswered = [text for text in asked[len(_prompts(messages)) : -1] if text in undone]
        texts = [*unanswered, asked[-1]] if unanswered else [as_written(undone)]
        *earlier, last = reversed([self._original(text) for text in reversed(texts)])
        for prompt in earlier:
            self._emit(Unsent(prompt))
        return last

    async def _rewind(self) -> str:
        """Unlike this, `session.undo` of 0.19 forgets the turn only until the next resume."""
        undo = partial(self._live.call, "command.dispatch", name="undo", arg="")
        try:
            return string(await undo(), "message")
        except RefusedError as refusal:
            if "history changed" not in str(refusal):  # 0.22 has merged a notice in memory, but not in its store
                raise
        await self._dial.switcher.reload(self._dial.plan.next, "undo")
        await self._dial.follow_plan()
        return string(await undo(), "message")

    def _original(self, text: str) -> Prompt:
        ours = self._sent and all(word in text for word in self._sent[-1].text.split()[:20] if word[0] != "@")
        return self._sent.pop() if ours else Prompt(text)

    async def rejoin(self) -> None:
        """After a lost connection: the same conversation, with the model and effort that it had."""
        dial, setup = self._dial, self._dial.plan.next
        reply = await dial.switcher.restore(setup.route, setup.pin, transcript=True)
        messages, cut, self._cut = read_messages(reply), self._cut, None
        if not self._local:  # a remote turn went on without us
            self._emit(Loaded(messages))
        self._join_turn(reply)
        await dial.switcher.begin()
        if cut and not self._turns.running:
            if cut.text.strip() not in "".join(_prompts(messages)[-1:]):
                self._sent.pop()
                self._emit(Unsent(cut))
            elif self._local or messages[-1].role != "assistant":
                self._emit(Noted("The turn was cut short, and is not run again unless you /retry.", "warning"))

    def _join_turn(self, reply: Json) -> None:
        """Follow the turn that a resumed conversation is in the middle of, if it is."""
        if reply.get("running") and not reply.get("auto_continue"):
            self._turns.begin(said=string(reply, "inflight", "assistant"))
            for request in sequence(reply, "open_requests"):
                self._live.take(Request(string(request, "id"), string(request, "method"), mapping(request, "params")))


def _prompts(messages: list[Message]) -> list[str]:
    return [message.text for message in messages if message.role == "user"]


def _is_greeting(path: KeyPath, old: object, new: object) -> bool:
    """Hermes 0.22 notes its very first prompt in config.yaml, rewriting the file. Its stored sessions say the same."""
    return path[0] == "onboarding"
