"""The whole app under Pilot, on real Hermes."""

import contextlib

from tests.support import environment, hermes_in, until
from tui.app import DialApp
from tui.screens.chat.screen import ChatScreen
from tui.state.launch import Launch
from tui.state.workspace import Workspace
from widgets.entries import Notice


class User:
    def __init__(self, pilot, sandbox):
        self.pilot, self.app, self.screen, self.provider = pilot, pilot.app, pilot.app.screen, sandbox.provider
        self.press = pilot.press

    @property
    def text(self):
        """What is on the screen."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def notices(self):
        return [entry.text for entry in self.screen.transcript.entries if isinstance(entry, Notice)]

    async def sees(self, text, *, gone=False):
        try:
            await until(lambda: (text in self.text) != gone)
        except AssertionError:
            raise AssertionError(f"{text!r} is {'still' if gone else 'not'} on the screen:\n{self.text}") from None

    async def ready(self):
        await until(lambda: self.screen.chat and self.screen.chat.session.phase == "ready")
        await self.sees("● ready")

    def type(self, text):
        (self.app.focused or self.app.screen).insert_text(text)

    async def enter(self, text):
        self.type(text)
        await self.press("enter")

    async def ask(self, text="hello"):
        """Gives the provider, model and effort that the prompt was sent with."""
        count = len(self.provider.turns)
        await self.enter(text)
        await until(lambda: len(self.provider.turns) > count)
        await self.ready()
        request = self.provider.turns[-1]
        return request.provider, request.model, request.effort


@contextlib.asynccontextmanager
async def chatting(sandbox, generation, launch=Launch(), *, size=(100, 28), **workspace):
    workspace = {"hermes": hermes_in(sandbox, generation), "home": sandbox.home} | workspace
    space = Workspace(cwd=sandbox.cwd, env=environment(sandbox, generation), **workspace)
    try:
        async with DialApp(space, lambda: ChatScreen(space, launch)).run_test(size=size) as pilot:
            yield User(pilot, sandbox)
    finally:
        await space.close()
