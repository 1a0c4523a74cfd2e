"""Every claim here is asserted on the request that the provider receives, by `Talk.ask`."""

import difflib

import pytest

from gateway_client.demo.provider import Reply, echo
from gateway_client.errors import ConfigError, DeclinedError, DialError, RefusedError, UsageError
from gateway_client.rules.choice import Scope
from gateway_client.session.events import Noted, Question, Switched, Unsent
from tests.support import until

pytestmark = pytest.mark.asyncio(loop_scope="module")

START = ("atlas", "atlas-large", "medium")
OPUS = ("borealis", "anthropic/claude-opus-4.8")
QWEN = ("cirrus", "qwen3:8b")


def changed_lines(before, after):
    return [line for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"]


@pytest.mark.parametrize("effort", ["high", "none", "ultra", None])
@pytest.mark.parametrize("scope", list(Scope))
async def test_scope_by_effort(talk, modern, scope, effort):
    before = talk.config.read_text()
    sent = "max" if effort == "ultra" and modern else effort or "medium"

    await talk.pick(*OPUS, effort, scope)

    assert await talk.ask() == (*OPUS, sent)
    assert await talk.ask() == (START if scope is Scope.ONCE else (*OPUS, sent))
    assert (talk.config.read_text() == before) == (scope is not Scope.GLOBAL)
    await talk.session.new()
    talk.said.clear()
    assert await talk.ask() == ((*OPUS, sent) if scope is Scope.GLOBAL else START)


@pytest.mark.parametrize("scope", [Scope.SESSION, Scope.ONCE])
async def test_one_command_where_the_gateway_takes_it(talk, modern, scope):
    await talk.ask()
    with talk.watching() as sent:
        await talk.pick(*QWEN, "low", scope)

    one = [f"qwen3:8b --provider cirrus --reasoning low --{scope}"]
    assert [call["value"] for call in sent] == (one if modern else ["qwen3:8b --provider cirrus --session", "low"])
    assert await talk.ask() == (*QWEN, "low")


async def test_every_level_reaches_the_provider(talk):
    for level in ("minimal", "low", "medium", "high", "xhigh", "max", "none"):
        await talk.pick(effort=level)
        assert await talk.ask() == ("atlas", "atlas-large", level)


async def test_no_message_is_lost_over_switches_of_every_scope(talk):
    await talk.ask()
    for route, scope in zip([OPUS, QWEN] * 3, ["session", "session", "once", "global", "once", "once"], strict=True):
        await talk.pick(*route, "low", Scope(scope))
        assert await talk.ask() == (*route, "low")
    assert len(talk.said) == 7


async def test_two_once_picks_in_a_row_still_come_back(talk):
    await talk.pick(*OPUS, "high", Scope.ONCE)
    await talk.pick(*QWEN, "low", Scope.ONCE)
    assert talk.status.startswith("cirrus · qwen3:8b · once │ effort low · once")
    assert [await talk.ask(), await talk.ask()] == [(*QWEN, "low"), START]


async def test_effort_for_one_turn(talk):
    await talk.pick(effort="xhigh", scope=Scope.ONCE)
    assert [await talk.ask(), await talk.ask()] == [("atlas", "atlas-large", "xhigh"), START]


async def test_a_pin_survives_any_model_until_it_is_dropped(talk):
    await talk.pick(effort="low")
    await talk.pick("atlas", "atlas-plain")
    assert "effort" not in talk.status
    assert (await talk.ask())[2] != "low"
    await talk.pick("atlas", "atlas-deep")
    assert await talk.ask() == ("atlas", "atlas-deep", "low")
    await talk.pick(effort="default")
    assert "effort high · model override" in talk.status
    assert await talk.ask() == ("atlas", "atlas-deep", "high")


async def test_the_new_models_override_applies_before_any_message(talk):
    assert talk.session.effort_for(talk.session.dial.route._replace(model="atlas-deep")).level == "high"
    await talk.pick("atlas", "atlas-deep")
    assert await talk.ask() == ("atlas", "atlas-deep", "high")


@pytest.mark.parametrize("word", ["none", "false", "off"])
async def test_off_in_the_config_stays_off(talk, word):
    talk.edit_config("reasoning_effort: medium", f"reasoning_effort: {word}")
    await talk.session.new()
    assert await talk.ask() == ("atlas", "atlas-large", "none")
    assert "effort none · global default" in talk.status


async def test_unset_is_a_state_of_its_own(talk, modern):
    await talk.pick(effort="high")
    await talk.ask()
    await talk.pick(effort="default", scope=Scope.GLOBAL)
    assert "reasoning_effort" not in talk.config.read_text()
    assert "effort unset · provider default" in talk.status
    assert await talk.ask() == ("atlas", "atlas-large", "medium" if modern else None)


async def test_a_prefixed_override_matches_only_where_hermes_matches_it(talk, modern):
    talk.edit_config("atlas-deep: high", '"cirrus/qwen3:8b": low')
    await talk.pick(*QWEN)
    assert await talk.ask() == (*QWEN, "low" if modern else "medium")
    assert talk.session.dial.effort.key == ("cirrus/qwen3:8b" if modern else "")


async def test_overrides_stored_as_a_string_have_no_effect(talk):
    talk.edit_config("reasoning_overrides:\n    atlas-deep: high", """reasoning_overrides: '{"atlas-deep": "max"}'""")
    await talk.pick("atlas", "atlas-deep")
    assert await talk.ask() == ("atlas", "atlas-deep", "medium")


async def test_a_global_pick_changes_only_its_own_lines_and_leaves_no_pin(talk):
    talk.edit_config("approvals:", "my_notes: {a: 010, b: off, key: '${DEMO_KEY}'}  # why: budget\napprovals:")
    before = talk.config.read_text()

    await talk.pick(*QWEN, "xhigh", Scope.GLOBAL)

    assert changed_lines(before, talk.config.read_text()) == [
        "-   default: atlas-large  # the everyday model",
        "+   default: qwen3:8b  # the everyday model",
        "-   provider: atlas",
        "+   provider: cirrus",
        "-   reasoning_effort: medium  # raise it per task, not here",
        "+   reasoning_effort: xhigh  # raise it per task, not here",
    ]
    assert talk.status.startswith("cirrus · qwen3:8b · default │ effort xhigh · global default")
    assert talk.session.upcoming.pin is None


async def test_a_global_pick_does_not_keep_the_old_endpoint(talk):
    talk.edit_config("  provider: atlas\n", f"  provider: atlas\n  base_url: {talk.provider.url('atlas')}\n")
    await talk.pick(*QWEN, scope=Scope.GLOBAL)
    await talk.session.new()
    assert await talk.ask() == (*QWEN, "medium")


async def test_a_config_that_does_not_parse_is_left_alone(talk):
    talk.edit_config("approvals:", "toolsets: [web\napprovals:")
    broken = talk.config.read_bytes()
    with pytest.raises(ConfigError, match=r"config\.yaml.*line \d+"):
        await talk.pick(effort="high", scope=Scope.GLOBAL)
    assert talk.config.read_bytes() == broken
    assert "effort medium · global default" in talk.status


async def test_a_save_that_fails_takes_the_switch_back(talk):
    managed = talk.sandbox.home.path / ".managed"
    managed.touch()
    try:
        with pytest.raises(ConfigError):
            await talk.pick(*QWEN, "high", Scope.GLOBAL)
    finally:
        managed.unlink()
    assert await talk.ask() == START


@pytest.mark.parametrize(("answer", "level", "default"), [(0, "low", "low"), (1, "low", "medium"), (2, "high", "low")])
async def test_a_shadowed_global_effort_is_not_saved_blindly(talk, answer, level, default):
    await talk.pick("atlas", "atlas-deep")
    talk.answers = [answer]
    await talk.pick(effort="low", scope=Scope.GLOBAL)
    assert "atlas-deep: high" in talk.seen(Question)[0].asks[0].text
    assert await talk.ask() == ("atlas", "atlas-deep", level)
    assert f"atlas-deep: {level}" in talk.config.read_text()
    assert f"reasoning_effort: {default}" in talk.config.read_text()


async def test_declining_the_question_saves_nothing(talk):
    before, talk.answers = talk.config.read_bytes(), [None]
    with pytest.raises(DeclinedError):
        await talk.pick("atlas", "atlas-deep", "low", Scope.GLOBAL)
    assert talk.config.read_bytes() == before
    assert await talk.ask() == START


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


async def test_fast_mode_is_sent_exactly_when_it_is_shown(talk, modern):
    def is_fast():
        sent = talk.provider.turns[-1].body.get("service_tier") == "priority"
        assert sent == ("│ fast" in talk.status)
        return sent

    talk.edit_config('      - "qwen3:8b"\n', '      - "qwen3:8b"\n      - gpt-5.4\n')
    if modern:  # it knows that only OpenAI's own endpoint has it
        with pytest.raises(UsageError, match="no fast mode"):
            await talk.pick("cirrus", "gpt-5.4", fast=True)
        assert (await talk.ask(), is_fast()) == (START, False)
        return
    await talk.pick(*OPUS)
    seen = []
    for choice in [
        ("cirrus", "gpt-5.4", None, Scope.SESSION, True),
        QWEN,
        ("cirrus", "gpt-5.4"),
        ("", "", None, Scope.SESSION, False),
    ]:
        await talk.pick(*choice)
        await talk.ask()
        seen.append(is_fast())
    assert seen == [True, False, True, False]


async def test_picking_what_is_in_force_sends_nothing(talk):
    with talk.watching() as sent:
        await talk.pick("atlas", "atlas-large")
    assert sent == []
    assert not talk.seen(Switched)[-1].changed


async def test_a_waiting_pick_can_be_taken_back(talk):
    turn, hold = await talk.start_long_turn()
    pick = talk.pick(*QWEN)
    talk.session.jobs.take_back(object)
    hold.set()
    await turn
    await until(pick.done)
    assert await talk.ask() == START
    assert not [note for note in talk.seen(Noted) if note.tone == "error"]
