"""Every claim here is asserted on the request that the provider receives, by `Talk.ask`."""

import pytest

from gateway_client.errors import ConfigError, DeclinedError, UsageError
from gateway_client.rules.choice import Scope
from gateway_client.session.events import Noted, Question, Switched
from tests.support import until
from tests.talk import OPUS, QWEN, START, changed_lines

pytestmark = pytest.mark.asyncio(loop_scope="module")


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
