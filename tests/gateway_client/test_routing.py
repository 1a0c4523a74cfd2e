import json

import pytest
import yaml

from gateway_client.demo.sandbox import open_sandbox
from gateway_client.errors import ConfigError, UsageError
from gateway_client.home.abilities import ask_abilities
from gateway_client.home.paths import Home
from gateway_client.home.presets import Presets
from gateway_client.routing import Routing
from gateway_client.rules.choice import Route
from gateway_client.rules.effort import Effort
from gateway_client.rules.fields import field_changes, lane_fields, switches
from gateway_client.rules.lanes import Live, read_lanes
from gateway_client.rules.pins import AUTO, append_changes, removal_changes, reset_changes
from gateway_client.rules.presets import capture, left_out, preset_changes
from gateway_client.settings import LocalSettings
from tests.support import GENERATIONS, hermes_in

BASE = """\
# why: budget
model:
  default: m1
  provider: alpha
# auxiliary:
#   vision: {model: old}
providers:
  alpha: {base_url: "http://127.0.0.1:9/a", api_key: "${DEMO_KEY}"}
  beta: {base_url: "http://127.0.0.1:9/b", api_key: fake-inline-key}
my_notes: {a: 1}
"""
BETA = Route("beta", "m2")


@pytest.fixture(scope="module")
def abilities():
    """What each real Hermes says it understands."""
    with open_sandbox() as sandbox:
        return {generation: ask_abilities(hermes_in(sandbox, generation), {}) for generation in GENERATIONS}


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path, tmp_path / "data", tmp_path / "cache")


@pytest.fixture
def opened(home, abilities):
    async def opened(more="", generation="0.22", base=BASE):
        home.config.write_text(base + more)
        settings = LocalSettings(home)
        return Routing(settings, await settings.read(), abilities[generation])

    return opened


def saved(home):
    return yaml.safe_load(home.config.read_bytes())


async def test_a_pin_touches_only_its_own_lines(opened, home):
    await (await opened()).route("title_generation", BETA)
    assert home.config.read_text() == BASE + "auxiliary:\n  title_generation:\n    provider: beta\n    model: m2\n"


async def test_saving_a_default_keeps_references_and_unknown_keys_and_adds_no_defaults(opened, home, monkeypatch):
    monkeypatch.setenv("DEMO_KEY", "fake-123")
    await (await opened()).route("main", BETA)
    assert home.config.read_text() == BASE.replace("m1\n  provider: alpha", "m2\n  provider: beta")


async def test_a_broken_file_is_refused_and_left_alone(opened, home):
    routing = await opened()
    home.config.write_text(broken := BASE + "toolsets: [web\n")
    with pytest.raises(ConfigError, match=r"config\.yaml, line"):
        await routing.set_effort("high")
    assert home.config.read_text() == broken


async def test_a_dot_in_a_model_id_is_not_nesting(opened, home):
    routing = await opened()
    await routing.set_effort("high", "acme-4.5")
    assert saved(home)["agent"] == {"reasoning_overrides": {"acme-4.5": "high"}}
    assert routing.effort("acme-4.5") == ("high", "model", "acme-4.5")
    assert routing.setting("agent.reasoning_overrides.acme-4.5") == "high"


async def test_an_override_under_another_spelling_is_the_one_that_changes(opened, home):
    routing = await opened("agent:\n  reasoning_overrides: {acme-4-5: low}\n")
    await routing.set_effort("high", "acme-4.5")
    assert saved(home)["agent"]["reasoning_overrides"] == {"acme-4-5": "high"}
    await routing.set_effort("default", "acme-4.5")
    assert routing.effort("acme-4.5").source == "provider"


async def test_overrides_saved_as_a_string_become_a_real_mapping(opened, home):
    routing = await opened("""agent:\n  reasoning_effort: medium\n  reasoning_overrides: '{"m1": "max"}'\n""")
    assert routing.effort().level == "medium"
    await routing.set_effort("low", "m2")
    assert saved(home)["agent"]["reasoning_overrides"] == {"m1": "max", "m2": "low"}


@pytest.mark.parametrize(
    ("old", "route", "new"),
    [
        ("{provider: alpha, default: m1, base_url: u, api_key: k, api_mode: x, context_length: 1}", BETA, {}),
        ("{provider: custom, default: m1, base_url: u, context_length: 1}", Route("custom", "m2"), {"base_url": "u"}),
        ("m1", BETA, {}),
        ("", BETA, {}),
    ],
)
async def test_a_new_default_keeps_only_what_still_describes_it(opened, home, old, route, new):
    await (await opened(f"model: {old}\n", base="providers: {beta: {base_url: 'http://b'}}\n")).route("main", route)
    assert saved(home)["model"] == {"provider": route.provider, "default": route.model, **new}


async def test_rerouting_clears_the_old_endpoint_and_keeps_the_timeout(opened, home):
    block = (
        "{provider: custom, model: x, base_url: 'http://127.0.0.1:9001/v1', api_key: fake, key_env: K, timeout: 300}"
    )
    await (await opened(f"auxiliary:\n  compression: {block}\n")).route("compression", BETA)
    assert saved(home)["auxiliary"]["compression"] == {"provider": "beta", "model": "m2", "timeout": 300}


async def test_every_task_in_the_file_is_listed_and_can_be_reset_and_a_switch_is_no_task(opened, home):
    routing = await opened(
        "auxiliary:\n  background_review: {provider: beta, model: m2}\n"
        "  my_task: {provider: beta, model: m2, timeout: 5}\n  free_only: true\n"
        "  vision: {provider: auto, model: '', reasoning_effort: ''}\n"
    )
    assert [lane.name for lane in routing.lanes if lane.pinned] == ["background_review", "my_task"]
    assert "free_only" not in [lane.name for lane in routing.lanes]
    await routing.save(reset_changes(routing.config, routing.lanes))
    untouched = {"provider": "auto", "model": "", "reasoning_effort": ""}
    assert saved(home)["auxiliary"] == {"my_task": {"timeout": 5}, "free_only": True, "vision": untouched}


async def test_what_is_left_out_stays_and_default_removes(opened, home):
    routing = await opened()
    await routing.route("delegation", BETA, "LOW")
    await routing.route("delegation", Route("alpha", "m3"))
    assert saved(home)["delegation"] == {"provider": "alpha", "model": "m3", "reasoning_effort": "low"}
    await routing.route("delegation", AUTO)
    assert saved(home)["delegation"] == {"reasoning_effort": "low"}
    await routing.route("delegation", effort="default")
    assert home.config.read_text() == BASE


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("visoin",), "no task 'visoin'.*vision, compression"),
        (("vision", BETA, "turbo"), "none, minimal, low, medium, high, xhigh, max or ultra"),
        (("vision", None, "off"), "none, minimal"),
        (("vision", Route("auto", "m2")), "not a provider"),
        (("vision", Route("beta", "")), "both a provider and a model"),
        (("vision", Route("betta", "m2")), "no provider 'betta'. Try beta"),
        (("main", AUTO), "cannot follow"),
        (("memory_query_rewrite", None, "low"), "no effort setting"),
        (("moa_reference", BETA), "on a slot"),
        (("vision", BETA, None, {"colour": "red"}), "no setting 'colour'.*timeout"),
        (("vision", BETA, None, {"timeout": "0"}), "seconds above 0"),
        (("vision", None, None, {"extra_body": "[1]"}), "JSON object"),
        (("vision", None, None, {"api_key": "•••"}), "type the whole value"),
    ],
)
async def test_a_wrong_request_is_refused_with_what_is_accepted(opened, home, arguments, message):
    with pytest.raises(UsageError, match=message):
        await (await opened()).route(*arguments)
    assert home.config.read_text() == BASE


async def test_only_what_this_hermes_understands_is_offered(opened, abilities):
    def names(generation, task):
        return {field.name for field in lane_fields(routing.lane(task), abilities[generation])}

    routing = await opened()
    assert names("0.22", "title_generation") - names("0.19", "title_generation") == {
        "model_upgrade_enabled",
        "prefer_fast_model",
    }
    assert names("0.22", "background_review") - names("0.19", "background_review") == {"enabled", "max_input_tokens"}
    (retries,) = switches(abilities["0.19"])
    assert field_changes([retries], {"transient_retries": "0"}) == {("auxiliary", "transient_retries"): 0}
    with pytest.raises(UsageError, match="from 0 to 6"):
        retries.changes("7")


@pytest.mark.parametrize("task", ["curator", "review", "moa_aggregator", "background_review", "title_generation"])
async def test_a_level_that_hermes_ignores_is_not_shown_as_active(opened, task):
    lane = (await opened(f"auxiliary: {{{task}: {{reasoning_effort: high}}}}\n")).lane(task)
    assert (lane.effort != "high", lane.ignored) == (True, "high")
    assert "ignored" in lane.notes[0]


async def test_lanes_on_auto_follow_the_conversation(opened):
    routing = await opened()
    lanes = {
        lane.name: lane for lane in read_lanes(routing.config, routing.abilities, Live(BETA, Effort("max", "session")))
    }
    assert lanes["main"].summary == "Main model: beta · m2 (session), effort max · session"
    assert (lanes["vision"].route, lanes["vision"].effort) == (BETA, None)
    assert (lanes["delegation"].route, lanes["delegation"].effort) == (BETA, "max")
    assert lanes["curator"].route == ("alpha", "m1")


async def test_a_plugins_task_follows_another_until_it_is_pinned(opened):
    routing = await opened("auxiliary: {vision: {provider: beta, model: m2, reasoning_effort: low}}\n")
    abilities = routing.abilities._replace(plugins={"mine": {"inherit_from": "vision", "defaults": {}}})
    routing = Routing(routing.settings, routing.config, abilities)
    assert (routing.lane("mine").route, routing.lane("mine").effort) == (BETA, "low")
    await routing.route("mine", Route("alpha", "m3"))
    assert (routing.lane("mine").route, routing.lane("mine").effort) == (("alpha", "m3"), None)


async def test_a_moa_slot_is_written_whole_and_a_preset_keeps_one_reference(opened, home):
    routing = await opened()
    await routing.route("moa.default.aggregator", effort="high")
    assert saved(home)["moa"]["presets"]["default"]["aggregator"].keys() == {"provider", "model", "reasoning_effort"}
    path = ("moa", "presets", "default", "reference_models")
    await routing.save(append_changes(routing.config, routing.abilities, path, BETA, "low"))
    for _ in range(2):
        await routing.save(removal_changes(routing.config, routing.abilities, routing.lane("moa.default.reference.1")))
    assert routing.setting(".".join(path)) == [{**BETA._asdict(), "reasoning_effort": "low"}]
    with pytest.raises(UsageError, match="needs one reference"):
        removal_changes(routing.config, routing.abilities, routing.lane("moa.default.reference.1"))


async def test_a_lone_fallback_becomes_a_list_without_losing_its_key(opened, home):
    routing = await opened("fallback_providers: {provider: custom, model: x, api_key: own-secret}\n")
    await routing.save(append_changes(routing.config, routing.abilities, ("fallback_providers",), BETA))
    assert [entry.get("api_key") for entry in saved(home)["fallback_providers"]] == ["own-secret", None]


async def test_a_list_that_was_reordered_meanwhile_does_not_lose_the_wrong_entry(opened, home):
    first, second = "  - {provider: alpha, model: m1}\n", "  - {provider: beta, model: m2}\n"
    routing = await opened(f"fallback_providers:\n{first}{second}")
    home.config.write_text(theirs := f"{BASE}fallback_providers:\n{second}{first}")
    with pytest.raises(ConfigError, match="just changed fallback_providers"):
        await routing.save(removal_changes(routing.config, routing.abilities, routing.lane("fallback.1")))
    assert home.config.read_text() == theirs


async def test_a_preset_brings_back_every_route_and_holds_no_key(opened, home):
    routing = await opened(
        "agent: {reasoning_effort: high}\nauxiliary:\n"
        "  vision: {provider: custom, model: v, base_url: 'http://h/v1', api_key: '${KEY}'}\n"
        "  mcp: {provider: custom, model: v, base_url: 'http://h/v1', api_key: own-secret}\n"
        "  approval: {model: small, reasoning_effort: none}\n"
    )
    before, presets = saved(home), Presets(home)
    presets.save("Work", capture(routing.config, routing.lanes))
    assert "mcp" in left_out(presets.get("work"))
    assert "own-secret" not in json.dumps(presets.all())
    for task in ("main", "vision", "approval", "compression", "delegation"):
        await routing.route(task, BETA, "low")

    await routing.save(preset_changes(routing.config, routing.abilities, routing.lanes, presets.get("work")))

    assert saved(home) == before


@pytest.mark.parametrize(
    "text",
    [
        "auxiliary: 3\ndelegation: [a]\nmoa: x\nfallback_providers: x\nagent: []\nmodel_overrides: 1\n",
        "auxiliary: {vision: x, 5: {}, mcp: {provider: [], model: {}, extra_body: 1, reasoning_effort: [a]}}\n",
        "moa: {presets: {1: null, b: {aggregator: x, reference_models: [x, null, {}]}}}\nfallback_providers: [x, {}]\n",
    ],
)
async def test_values_of_the_wrong_kind_still_give_a_table(opened, text, generation):
    routing = await opened(text, generation)
    assert routing.lane("vision").route == ("alpha", "m1")
    assert all(lane.summary and lane_fields(lane, routing.abilities) is not None for lane in routing.lanes)
