import sys

import pytest

from gateway_client.client import open_session
from gateway_client.errors import GatewayGoneError
from gateway_client.home.install import Hermes
from gateway_client.rules.choice import Scope
from gateway_client.session import commands
from gateway_client.session import session as session_module
from gateway_client.session.events import Noted, Unsent
from tests.talk import QWEN, Talk, talking

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_killed_while_idle_with_a_pick_for_one_turn(talk):
    await talk.pick(effort="low")
    await talk.ask()
    await talk.pick(*QWEN, "high", Scope.ONCE)
    talk.kill_gateway()
    talk.said.append("after")
    turn = await talk.session.send("after")
    assert (turn.route, talk.provider.turns[-1].model, talk.provider.turns[-1].effort) == (QWEN, "qwen3:8b", "high")
    assert await talk.ask() == ("atlas", "atlas-large", "low")


async def test_killed_mid_turn_runs_no_prompt_twice_and_keeps_the_queue(talk):
    await talk.ask()
    cut, _ = await talk.start_long_turn()
    count = len(talk.provider.turns)
    talk.pick(*QWEN, "high")
    queued = talk.session.send(talk.prompt())

    talk.kill_gateway()

    with pytest.raises(GatewayGoneError):
        await cut
    assert (await queued).route == QWEN
    assert await talk.ask() == (*QWEN, "high")
    assert len(talk.provider.turns) == count + 2
    assert any("/retry" in note.text for note in talk.seen(Noted))


@pytest.mark.parametrize("at", ["config.set", "session.resume"])
async def test_killed_mid_switch(talk, at):
    await talk.pick("atlas", "atlas-mini")
    await talk.ask()
    with talk.watching(lambda call: call.get("method") == at and talk.kill_gateway()):
        await talk.pick(*QWEN, "xhigh")
    assert await talk.ask() == (*QWEN, "xhigh")


async def test_a_prompt_that_hermes_never_got_is_given_back(talk):
    with (
        talk.watching(lambda call: call.get("method") == "prompt.submit" and talk.kill_gateway()),
        pytest.raises(GatewayGoneError),
    ):
        await talk.session.send("lost on the way")
    await talk.ready()
    assert [event.prompt.text for event in talk.seen(Unsent)] == ["lost on the way"]


@pytest.mark.parametrize("goes_on", [True, False])
async def test_undo_never_loses_the_prompt_that_a_crash_left_unanswered(talk, goes_on):
    await talk.ask()
    turn, hold = await talk.start_long_turn()
    talk.kill_gateway()
    with pytest.raises(GatewayGoneError):
        await turn
    hold.set()
    await talk.pick(*QWEN)
    if goes_on:
        await talk.ask()
    assert (await commands.undo(talk.session)).text == talk.said.pop()
    for event in talk.seen(Unsent):
        assert event.prompt.text == talk.said.pop()
    await talk.ask()


async def test_a_restart_reads_new_keys_and_keeps_the_conversation(talk):
    await talk.pick(effort="high")
    await talk.ask()
    talk.sandbox.home.dotenv.write_text("CIRRUS_KEY=demo-key-cirrus\n")
    talk.edit_config("api_key: demo-key-cirrus", "key_env: CIRRUS_KEY")
    talk.session.restart()
    await talk.pick(*QWEN)
    assert await talk.ask() == (*QWEN, "high")
    assert not talk.seen(Noted)


async def test_a_second_copy_that_switches_costs_the_first_no_prompt(talk, generation):
    await talk.ask()
    async with talking(talk.sandbox, generation) as other:
        await other.session.resume(talk.session.stored_key)
        await other.pick("atlas", "atlas-mini")
    await talk.ask()
    await talk.pick(*QWEN)
    assert await talk.ask() == (*QWEN, "medium")


def scripted_gateway(sandbox, source):
    return Hermes((sys.executable, "-c", source), sandbox.env, sandbox.home)


async def test_a_gateway_that_cannot_start_says_why(sandbox):
    talk, hermes = (
        Talk(sandbox),
        scripted_gateway(sandbox, "raise ImportError('no module, api_key=sk-123456789012345')"),
    )
    async with open_session(hermes, cwd=sandbox.cwd, listener=talk.listen) as session:
        with pytest.raises(GatewayGoneError, match="status 1: ImportError: no module, api_key=•••"):
            await session.send("hello")
        assert session.phase == "offline"
    assert talk.seen(Unsent)[0].prompt.text == "hello"


async def test_restarts_are_bounded(sandbox, monkeypatch):
    monkeypatch.setattr(session_module, "_RETRY_SECONDS", (0, 0, 0))
    source = """
import json, sys
print("x", file=open("starts", "a"))
print(json.dumps({"method": "event", "params": {"type": "gateway.ready"}}), flush=True)
for line in sys.stdin:
    if "session.create" in line:
        sys.exit("out of memory")
    print(json.dumps({"id": json.loads(line)["id"], "error": {"code": -32601}}), flush=True)
"""
    async with open_session(scripted_gateway(sandbox, source), cwd=sandbox.cwd) as session:
        with pytest.raises(GatewayGoneError, match="out of memory"):
            await session.send("hello")
    assert len((sandbox.cwd / "starts").read_text().split()) == 4
