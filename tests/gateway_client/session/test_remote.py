"""A real `hermes serve`, over WebSocket."""

import re

import pytest

from gateway_client.demo.provider import Reply
from gateway_client.demo.sandbox import open_sandbox
from gateway_client.errors import GatewayGoneError
from gateway_client.home.paths import remote_home
from gateway_client.rules.choice import Scope
from gateway_client.session.events import Loaded, Prompt, Question, Turn
from gateway_client.wire.remote import TOKEN_VARIABLE, find_remote
from tests.chat_app import chatting
from tests.support import TOKEN, serving, until
from tests.talk import QWEN, talking


@pytest.fixture(scope="module")
def server(generation):
    with open_sandbox() as sandbox:
        sandbox.home.config.write_text(re.sub(r" *#.*", "", sandbox.home.config.read_text()))
        with serving(sandbox, generation) as url:
            yield sandbox, find_remote(url, {TOKEN_VARIABLE: TOKEN})


def cut_connection(talk):
    talk.session.gateway.transport._socket.transport.abort()


async def test_switching_reconnecting_and_attaching(server, generation, tmp_path):
    sandbox, remote = server
    async with talking(sandbox, generation, target=remote) as talk:
        await talk.pick(*QWEN, "high")
        assert await talk.ask() == (*QWEN, "high")
        await talk.pick("atlas", "atlas-mini", "low", Scope.ONCE)
        cut_connection(talk)
        await until(lambda: talk.session.phase != "ready")
        assert [await talk.ask(), await talk.ask()] == [("atlas", "atlas-mini", "low"), (*QWEN, "high")]

        _, hold = await talk.start_long_turn()
        count, turns = len(talk.provider.turns), len(talk.seen(Turn))
        talk.events = [event for event in talk.events if not isinstance(event, Loaded)]
        cut_connection(talk)
        await until(lambda: talk.seen(Loaded) and talk.session.phase == "working")
        hold.set()
        await until(lambda: len(talk.seen(Turn)) > turns)
        assert await talk.ask() == (*QWEN, "high")
        assert len(talk.provider.turns) == count + 1

        notes = tmp_path / "notes.txt"
        notes.write_text("The harbour is closed.")
        await talk.session.send(Prompt("read", (notes,)))
        assert "The harbour is closed." in talk.provider.turns[-1].texts("user")[-1]

        (sandbox.cwd / "build").mkdir()
        talk.play(Reply(tool=("terminal", {"command": f"rm -rf {sandbox.cwd}/build"})))
        talk.answers = [["once"]]
        await talk.session.send("clean")
        assert (talk.seen(Question)[0].kind, (sandbox.cwd / "build").exists()) == ("approval", False)
        assert TOKEN not in str(talk.events)


async def test_the_app_leaves_the_local_config_alone(server, generation, sandbox):
    theirs, remote = server
    ours = sandbox.home.config.read_bytes()
    async with chatting(theirs, generation, hermes=None, remote=remote, home=remote_home(remote.url)) as user:
        await user.ready()
        await user.press("ctrl+o", *"minimax", "enter", "ctrl+g", "h", "enter")
        assert await user.ask() == ("borealis", "minimax/minimax-m2.5", "high")
        await user.enter("/status")
        await user.sees(remote.url)
        assert TOKEN not in user.text
    assert "default: minimax/minimax-m2.5" in theirs.home.config.read_text()
    assert sandbox.home.config.read_bytes() == ours
    assert not remote_home(remote.url).path.exists()


async def test_a_wrong_token(server, generation):
    sandbox, remote = server
    async with talking(sandbox, generation, target=remote._replace(token="not-the-token")) as talk:
        with pytest.raises(GatewayGoneError, match=f"HTTP 403: check {TOKEN_VARIABLE}"):
            await talk.session.send("hello")
