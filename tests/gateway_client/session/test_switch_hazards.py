"""Switches that are refused, badly timed or aimed at awkward routes. `Talk.ask` checks the provider's request."""

import os

import pytest

from gateway_client.demo.provider import Reply, echo
from gateway_client.errors import DeclinedError, DialError, RefusedError, UsageError
from gateway_client.rules.choice import Scope
from gateway_client.session.events import Question, Unsent
from tests.support import until
from tests.talk import OPUS, QWEN, START, changed_lines

pytestmark = pytest.mark.asyncio(loop_scope="module")


async def test_a_refusal_keeps_the_old_state_and_gives_back_the_next_prompt(talk):
    before = talk.config.read_bytes()
    await talk.pick(*QWEN, "low")
    count = len(talk.provider.turns)
    refused, prompt = talk.pick("nowhere", "nope", "high"), talk.session.send("for nope")

    with pytest.raises(RefusedError, match="nowhere"):
        await refused
    with pytest.raises(DeclinedError):
        await prompt
    assert [event.prompt.text for event in talk.seen(Unsent)] == ["for nope"]
    assert len(talk.provider.turns) == count
    assert await talk.ask() == (*QWEN, "low")
    assert talk.config.read_bytes() == before


async def test_a_switch_that_fails_halfway_is_rolled_back(talk):
    await talk.pick(effort="low")
    await talk.ask()

    def spoil(call):
        params = call.get("params", {})
        if params.get("value") == "xhigh":
            params["value"] = "turbo"
        elif "xhigh" in str(params.get("value")):
            params["value"] = params["value"].replace("--reasoning xhigh", "")

    with talk.watching(spoil), pytest.raises(DialError):
        await talk.pick(*QWEN, "xhigh")
    assert await talk.ask() == ("atlas", "atlas-large", "low")


async def test_a_pick_during_a_turn_waits_and_the_turn_is_credited_to_the_old_model(talk):
    turn, hold = await talk.start_long_turn()
    with talk.watching() as sent:
        talk.pick(*QWEN, "high")
        second = talk.session.send(talk.prompt())
        assert talk.status.startswith("atlas · atlas-large · default │ effort medium")
        assert "switch pending" in talk.status
        assert sent == []
    hold.set()
    assert (await turn).route.model == "atlas-large"
    assert (await second).route == QWEN
    assert [(r.model, r.effort) for r in talk.provider.turns[-2:]] == [("atlas-large", "medium"), ("qwen3:8b", "high")]


async def test_a_pick_made_while_the_agent_starts_is_not_lost(talk):
    talk.session.new()
    talk.pick(*QWEN, "low")
    await talk.session.send("hello")
    assert (talk.provider.turns[-1].model, talk.provider.turns[-1].effort) == ("qwen3:8b", "low")


async def test_a_pick_with_an_expired_session_writes_nothing(talk):
    before = talk.config.read_bytes()
    await talk.ask()
    await talk.session.live.call("session.close")
    await talk.pick(effort="high")
    assert await talk.ask() == ("atlas", "atlas-large", "high")
    assert talk.config.read_bytes() == before


async def test_a_default_changed_elsewhere_does_not_move_the_conversation(talk):
    await talk.ask()
    talk.edit_config(
        "default: atlas-large  # the everyday model\n  provider: atlas", "default: qwen3:8b\n  provider: cirrus"
    )
    assert await talk.ask() == START


async def test_a_change_made_behind_our_back_is_put_right_before_the_prompt(talk):
    await talk.pick(effort="high")
    await talk.session.live.call("config.set", key="model", value="qwen3:8b --provider cirrus --session")
    assert await talk.ask() == ("atlas", "atlas-large", "high")


async def test_an_id_with_spaces_goes_whole(talk):
    talk.edit_config('      - "qwen3:8b"\n', '      - "qwen3:8b"\n      - Team Model 7B\n')
    await talk.pick("cirrus", "Team Model 7B", "low")
    assert await talk.ask() == ("cirrus", "Team Model 7B", "low")


@pytest.mark.parametrize("model", ["x --global", "--once", "x\u2014global", "two\nlines"])
async def test_an_id_that_would_read_as_a_flag_is_refused(talk, model):
    with pytest.raises(UsageError):
        talk.pick("atlas", model)


async def test_a_custom_providers_entry(talk):
    url = talk.provider.url("cirrus")
    entry = (
        f"custom_providers:  # mine\n  - {{name: Lab, base_url: '{url}', api_key: demo-key-lab, model: 'qwen3:8b'}}\n"
    )
    talk.config.write_text(talk.config.read_text() + entry)
    before = talk.config.read_text()
    for level in ("high", "low"):
        await talk.pick(*OPUS)
        await talk.pick("custom:lab", "qwen3:8b", level)
        await talk.session.send("hello")
        request = talk.provider.turns[-1]
        assert (request.model, request.effort, request.authorization) == ("qwen3:8b", level, "Bearer demo-key-lab")
        assert talk.status.startswith("custom:lab · qwen3:8b")
    assert talk.config.read_text() == before


async def test_a_fallback_is_shown_as_one_and_the_pin_comes_back(talk):
    talk.edit_config("approvals:", "fallback_providers: [{provider: cirrus, model: 'qwen3:8b'}]\napprovals:")
    talk.edit_config("atlas-deep: high", "'qwen3:8b': low")
    await talk.session.new()
    await talk.pick(effort="xhigh")
    talk.provider.script = lambda r: Reply("Out of credits", status=402) if r.provider == "atlas" else echo(r)

    turn = await talk.session.send(talk.prompt())

    assert (turn.route, turn.level, turn.fallback) == (QWEN, talk.provider.turns[-1].effort, True)
    assert talk.status.startswith("cirrus · qwen3:8b · fallback")
    talk.provider.script = echo
    turn = await talk.session.send(talk.prompt())
    assert (turn.fallback, talk.provider.turns[-1].model, talk.provider.turns[-1].effort) == (
        False,
        *START[1:2],
        "xhigh",
    )


async def test_the_gauge_follows_the_new_models_window(talk):
    await talk.ask()
    await talk.pick("cirrus", "llama3.3:70b")
    await talk.ask()
    assert "of 64k" in talk.status


async def test_a_window_below_the_minimum_leaves_the_session_usable(talk):
    talk.edit_config('      - "qwen3:8b"\n', '      - "qwen3:8b"\n      - "tiny:7b"\n')
    await talk.pick(*OPUS, "high")
    talk.play(Reply(tool=("terminal", {"command": "echo $((6 * 7))"})))
    await talk.ask()
    key = talk.session.stored_key
    with pytest.raises(DialError, match="64"):
        await talk.pick("cirrus", "tiny:7b")
    assert await talk.ask() == (*OPUS, "high")
    assert (talk.session.stored_key, "42" in talk.provider.turns[-1].texts("tool")[0]) == (key, True)


async def test_a_conversation_whose_provider_is_gone_goes_nowhere_unasked(talk):
    await talk.pick(*QWEN, "high")
    await talk.ask()
    key, count = talk.session.stored_key, len(talk.provider.turns)
    await talk.session.new()
    talk.config.write_text(talk.config.read_text().partition("  cirrus:\n")[0])
    talk.session.resume(key)
    await until(lambda: not talk.session.jobs.queue)
    with pytest.raises(DialError, match="cirrus"):
        await talk.session.send("private")
    assert len(talk.provider.turns) == count
    await talk.pick(*OPUS)
    assert await talk.ask() == (*OPUS, "high")


async def test_two_providers_on_one_address_are_told_apart(talk):
    talk.edit_config(talk.provider.url("borealis"), talk.provider.url("atlas"))
    talk.edit_config('"qwen/qwen3-coder"', "atlas-mini")
    for provider in ("borealis", "atlas", "borealis"):
        await talk.pick(provider, "atlas-mini")
        turn = await talk.session.send("hello")
        assert (turn.route.provider, turn.fallback) == (provider, False)
        assert talk.provider.turns[-1].authorization == f"Bearer demo-key-{provider}"


async def with_an_unnamed_endpoint(talk):
    """The usual set-up for a local model, beside named providers."""
    url = talk.provider.url("cirrus")
    talk.config.write_text(talk.config.read_text().partition("  cirrus:\n")[0])
    talk.edit_config("atlas-large  #", "qwen3:8b  #")
    talk.edit_config("  provider: atlas\n", f"  provider: custom\n  base_url: {url}\n  api_key: demo-key-cirrus\n")
    await talk.session.new()

    async def wire():
        await talk.ready()
        turn, request = await talk.session.send("private"), talk.provider.turns[-1]
        assert (turn.fallback, request.authorization) == (False, f"Bearer demo-key-{request.provider}")
        return request.provider, request.model, request.effort

    return wire


async def test_an_unnamed_endpoint_is_never_mistaken_for_another(talk):
    wire = await with_an_unnamed_endpoint(talk)
    before = talk.config.read_text()
    await talk.pick(effort="high")
    talk.answers = [None]
    with pytest.raises(DeclinedError):
        await talk.pick("custom", "llama3.3:70b")
    assert (await wire(), talk.config.read_text()) == ((*QWEN, "high"), before)

    talk.answers = [0]
    await talk.pick(*OPUS, scope=Scope.ONCE)
    assert [await wire(), await wire(), await wire()] == [(*OPUS, "high"), (*QWEN, "high"), (*QWEN, "high")]
    await talk.pick(*OPUS)
    await talk.pick(model="default")
    assert await wire() == (*QWEN, "high")
    assert all(line.startswith("+") for line in changed_lines(before, talk.config.read_text()))


async def test_a_new_default_keeps_the_unnamed_endpoint_and_its_key(talk):
    wire = await with_an_unnamed_endpoint(talk)
    await talk.pick(*OPUS, scope=Scope.GLOBAL)
    assert await wire() == (*OPUS, "medium")
    await talk.pick("custom-api", "qwen3:8b")
    assert await wire() == (*QWEN, "medium")


async def test_a_full_disk_stops_a_switch_that_would_reload_the_conversation(talk, monkeypatch):
    await talk.pick(*OPUS, "high")
    await talk.ask()
    monkeypatch.setattr("os.statvfs", lambda _: os.statvfs_result((4096, 4096, 100, 0, 0, 0, 0, 0, 0, 255)))
    with pytest.raises(DialError, match="disk is full"):
        await talk.pick(*QWEN)
    assert await talk.ask() == (*OPUS, "high")


async def test_running_work_is_never_ended_without_asking(talk):
    await talk.pick(*OPUS)
    talk.play(Reply(tool=("terminal", {"command": "sleep 600", "background": True})))
    await talk.session.send(talk.prompt())
    talk.answers = [None]

    with pytest.raises(DeclinedError):
        await talk.pick(*QWEN)

    assert "sleep 600" in talk.seen(Question)[0].asks[0].text
    assert await talk.session.live.running_work() == ["sleep 600"]
    assert await talk.ask() == (*OPUS, "medium")
    await talk.pick(effort="low")  # needs no reopening, and so no question
    talk.answers = [0]
    await talk.pick(*QWEN)
    assert await talk.ask() == (*QWEN, "low")
