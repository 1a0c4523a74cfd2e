"""A session on real Hermes, with the promise checked at every prompt."""

import contextlib
import difflib
import itertools
import json
import threading

from gateway_client.client import open_session
from gateway_client.demo.provider import Reply, echo
from gateway_client.rules.choice import Choice
from gateway_client.session.events import Question
from tests.support import environment, hermes_in, until
from tui.screens.chat.status import pills

_numbers = itertools.count(1)

START = ("atlas", "atlas-large", "medium")
OPUS = ("borealis", "anthropic/claude-opus-4.8")
QWEN = ("cirrus", "qwen3:8b")


def changed_lines(before, after):
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"]


class Talk:
    """`said` is every prompt that the model must still have. `answers` are given to the next questions, in order."""

    def __init__(self, sandbox):
        self.sandbox, self.provider, self.config = sandbox, sandbox.provider, sandbox.home.config
        self.session, self.may_repeat = None, set()
        self.events, self.said, self.answers = [], [], []

    def listen(self, event):
        self.events.append(event)
        if isinstance(event, Question) and self.answers:
            answer = self.answers.pop(0)
            event.answer.set_result([event.asks[0].choices[answer]] if isinstance(answer, int) else answer)

    def seen(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def status(self):
        return " │ ".join(" · ".join(filter(None, (pill.text, pill.note))) for pill in pills(self.session, False))

    def pick(self, *choice, **fields):
        return self.session.pick(Choice(*choice, **fields))

    def prompt(self):
        self.said.append(f"<prompt {next(_numbers)}>")
        return self.said[-1]

    async def ready(self):
        await until(lambda: self.session.phase == "ready")

    async def ask(self):
        """Send a prompt. Gives the provider, model and effort of its request, which the status bar must have shown."""
        await self.ready()
        status = self.status
        turn = await self.session.send(self.prompt())
        assert turn.status == "complete", turn.text
        request = self.provider.turns[-1]
        context = "\n".join(request.texts("user"))
        for text in self.said:
            assert context.count(text) == 1 or (text in self.may_repeat and text in context), (text, context)
        assert status.startswith(f"{request.provider} · {request.model} · "), status
        assert request.authorization == f"Bearer demo-key-{request.provider}"
        if "effort" in status:
            effort = status.split(" │ ")[1]
            shown = effort.partition("sent as ")[2] or effort.split()[1]
            assert shown == (request.effort or "unset"), status
        return request.provider, request.model, request.effort

    async def start_long_turn(self):
        """Gives the turn's future, and the event that lets it end."""
        hold, count = threading.Event(), len(self.provider.turns)
        self.play(Reply("So far. ", hold=hold))
        turn = self.session.send(self.prompt())
        await until(lambda: len(self.provider.turns) > count)
        return turn, hold

    def play(self, *replies):
        """The next turn requests get these replies."""
        queue = list(replies)
        self.provider.script = lambda request: queue.pop(0) if queue and request.is_turn else echo(request)

    def edit_config(self, old, new):
        text = self.config.read_text()
        assert old in text
        self.config.write_text(text.replace(old, new, 1))

    def kill_gateway(self):
        self.session.gateway.transport.process.popen.kill()

    @contextlib.contextmanager
    def watching(self, intercept=lambda call: None):
        """Yields the list of `config.set` parameters that go out. `intercept` may alter a call on its way."""
        transport, sent = self.session.gateway.transport, []
        send = transport.send

        async def watch(frame):
            call = json.loads(frame)
            intercept(call)
            if call.get("method") == "config.set":
                sent.append(call["params"])
            await send(json.dumps(call))

        transport.send = watch
        try:
            yield sent
        finally:
            transport.send = send


@contextlib.asynccontextmanager
async def talking(sandbox, generation, *, env=None, target=None, **options):
    talk, hermes = Talk(sandbox), hermes_in(sandbox, generation)
    hermes = hermes._replace(env=environment(sandbox, generation) | (env or {}))
    async with open_session(target or hermes, cwd=sandbox.cwd, listener=talk.listen, **options) as talk.session:
        yield talk
