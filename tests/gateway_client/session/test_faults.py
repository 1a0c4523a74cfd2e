"""Random use of a real gateway, against a model of what the user has been promised.

pytest tests/gateway_client/session/test_faults.py --steps 1000 --seed 7 --timeout 0
"""

import asyncio
import contextlib
import random
from dataclasses import dataclass, field

import yaml

from gateway_client.demo.sandbox import DEEP_MODEL, MODELS, PLAIN_MODEL
from gateway_client.errors import GatewayGoneError
from gateway_client.rules.choice import Scope
from gateway_client.session import commands
from gateway_client.session.events import Noted, Unsent
from tests.support import until
from tests.talk import talking

ROUTES = [(provider, model) for provider, models in MODELS.items() for model in models]
LEVELS = ["minimal", "low", "medium", "high", "xhigh", "max", "none"]


@dataclass
class Conversation:
    route: tuple
    pin: str | None = None
    once: tuple | None = None  # a route and a pin
    said: list = field(default_factory=list)
    key: str = ""
    left_on: str = ""  # the level that it had when another was opened


class Player:
    """Its expectations are worked out here, with none of the client's rules."""

    def __init__(self, talk, rng):
        self.talk, self.session, self.rng = talk, talk.session, rng
        self.default, self.default_level, self.override = ROUTES[0], "medium", "high"
        self.now, self.others = Conversation(self.default, said=talk.said), []
        self.config, self.cut = talk.config.read_text(), set()

    def expected(self):
        route, pin = self.now.once or (self.now.route, self.now.pin)
        return (*route, pin or self.configured(route))

    def configured(self, route):
        return self.override if route[1] == DEEP_MODEL else self.default_level

    async def prompt(self):
        expected, got = self.expected(), await self.talk.ask()
        assert got[:2] == expected[:2]
        assert got == expected or expected[1] == PLAIN_MODEL
        self.now.once = None

    def pick(self, route, level):
        now, scope = self.now, self.rng.choices(list(Scope), [5, 3, 2])[0]
        if scope is Scope.ONCE:
            before, pin = now.once or (now.route, now.pin)
            now.once = (route or before, None if level == "default" else level or pin)
            return self.talk.pick(*route or ("", ""), level, scope)
        level = None if level == "default" and scope is Scope.GLOBAL else level
        pin = None if level == "default" or scope is Scope.GLOBAL else level
        if level:
            now.pin, now.once = pin, now.once and (now.once[0], pin)
        if route:
            now.route, now.once = route, None
        if scope is Scope.GLOBAL:
            self.default, self.default_level, self.config = route or self.default, level or self.default_level, None
            if level and now.route[1] == DEEP_MODEL and level != self.override:
                self.override, self.talk.answers = level, [0]
        return self.talk.pick(*route or ("", ""), level, scope)

    def pick_model(self):
        return self.pick(self.rng.choice(ROUTES), self.rng.choice([None, None, "default", *LEVELS]))

    async def switch(self):
        await self.pick_model()

    async def effort(self):
        if self.expected()[1] != PLAIN_MODEL:
            await self.pick(None, self.rng.choice(["default", *LEVELS]))

    async def long_turn(self):
        turn, hold = await self.talk.start_long_turn()
        self.now.once = None
        picked = self.pick_model() if self.rng.random() < 0.5 else asyncio.sleep(0)
        how = self.rng.choice(["finish", "interrupt", "interrupt", "kill"])
        if how == "kill":  # 0.22 stores a cut prompt twice if the one before it was cut too
            self.cut.add(self.now.said[-1])
            if self.session.dial.modern and self.cut & set(self.now.said[-2:-1]):
                self.talk.may_repeat.add(self.now.said[-1])
        if how == "interrupt":
            await commands.interrupt(self.session)
        else:
            (self.talk.kill_gateway if how == "kill" else hold.set)()
        with contextlib.suppress(GatewayGoneError):
            await turn
        hold.set()
        await picked

    async def kill(self):
        self.talk.kill_gateway()
        await until(lambda: self.session.phase != "ready")

    async def kill_mid_switch(self):
        calls = iter(range(self.rng.randrange(6), -99, -1))
        with self.talk.watching(lambda _: next(calls) == 0 and self.talk.kill_gateway()):
            await self.pick_model()

    async def undo(self):
        if self.now.said:
            seen = len(self.talk.events)
            assert (await commands.undo(self.session)).text == self.now.said.pop()
            for event in reversed([event for event in self.talk.events[seen:] if isinstance(event, Unsent)]):
                self.talk.events.remove(event)
                assert event.prompt.text == self.now.said.pop()  # it had no answer, and is back in the composer

    def leave(self, conversation):
        if self.now.said:
            self.now.key, self.now.once = self.session.stored_key, None
            self.now.left_on = self.expected()[2]
            self.others.append(self.now)
        self.now, self.talk.said = conversation, conversation.said

    async def new(self):
        self.leave(Conversation(self.default))
        await self.session.new()

    async def resume(self):
        if self.others:
            self.leave(other := self.others.pop(self.rng.randrange(len(self.others))))
            if not other.pin and other.left_on != self.configured(other.route) and other.route[1] != PLAIN_MODEL:
                other.pin = other.left_on
            await self.session.resume(other.key)

    def check_config(self):
        text = self.talk.config.read_text()
        assert text == (self.config or text), "config.yaml changed unasked"
        saved = yaml.safe_load(text)
        assert (saved["model"]["provider"], saved["model"]["default"]) == self.default
        assert saved["agent"] == {
            "reasoning_effort": self.default_level,
            "reasoning_overrides": {DEEP_MODEL: self.override},
            "environment_probe": False,
        }
        assert "# raise it per task, not here" in text
        self.config = text


async def test_random_use(sandbox, generation, pytestconfig):
    steps, seed = pytestconfig.getoption("steps"), pytestconfig.getoption("seed")
    async with talking(sandbox, generation) as talk:
        rng = random.Random(seed)
        player = Player(talk, rng)
        weights = {"prompt": 36, "switch": 24, "effort": 12, "long_turn": 8, "new": 5, "resume": 6, "undo": 3}
        weights |= {"kill": 2, "kill_mid_switch": 3}
        for number, step in enumerate([*rng.choices(list(weights), list(weights.values()), k=steps), "prompt"]):
            await talk.ready()
            print(number, step, "from", talk.status)
            await getattr(player, step)()
            player.check_config()
            assert not talk.seen(Unsent)
            assert not [note for note in talk.seen(Noted) if note.tone == "error"]
            talk.events.clear()
            del talk.provider.requests[:-1]
