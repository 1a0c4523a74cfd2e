"""The rules that need no call, given what each real Hermes says about itself."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gateway_client.demo.sandbox import open_sandbox
from gateway_client.doctor.checkup import gather
from gateway_client.rules.changes import apply, merged
from gateway_client.rules.choice import Route
from gateway_client.rules.doctor.diagnosis import diagnose, fixes
from gateway_client.rules.doctor.failures import still_applies
from gateway_client.rules.doctor.outcome import Outcome
from gateway_client.rules.doctor.probes import plan
from gateway_client.rules.facts import Facts
from gateway_client.rules.lanes import read_lanes
from tests.clinic import TITLES
from tests.support import hermes_in

PIN = "provider: cirrus, model: 'qwen3:8b'"
BETWEEN = ("titles_use_schema", "drops_schema", "key_cmd")  # the repairs that 0.21.3 has


@pytest.fixture(scope="module")
def healthy(generation):
    with open_sandbox() as sandbox:
        case = gather(hermes_in(sandbox, generation))
    return with_config(case, merged(case.config, {"auxiliary": {TITLES: {"enabled": True}}}))


def with_config(case, config):
    return case._replace(config=config, lanes=read_lanes(config, case.abilities))


def edited(case, text, **more):
    return with_config(case, merged(case.config, yaml.safe_load(text)))._replace(**more)


def found(case):
    return [(finding.rule, finding.severity, *finding.tasks) for finding in diagnose(case)]


def fixed(case):
    return with_config(case, apply(case.config, fixes(diagnose(case))))


def aux(text):
    return f"auxiliary: {{{text}}}"


CURABLE = [
    (aux("approval: {model: 'qwen3:8b'}"), "half-pin", "fault", "approval"),
    (aux(f"mcp: {{{PIN}, base_url: 'http://127.0.0.1:9/v1', api_key: old}}"), "leftover-url", "fault", "mcp"),
    (aux(f"mcp: {{{PIN}, base_url: 'http://127.0.0.1:9/v1'}}"), "leftover-url", "fault", "mcp"),
    (aux("mcp: {base_url: 'https://old.example/v1'}"), "leftover-url", "fault", "mcp"),
    (aux("mcp: {model: 'qwen3:8b', base_url: 'http://localhost:11434'}"), "local-ollama", "fault", "mcp"),
    (aux("mcp: {provider: custom, model: q, base_url: 'http://localhost:11434/'}"), "local-ollama", "fault", "mcp"),
    (aux("approval: {model: null, base_url: null}"), "null-value", "fault", "approval"),
    (aux(f"compresion: {{{PIN}}}"), "unknown-task", "fault", "compresion"),
    (aux("approval: {provider: cirrus, modle: 'qwen3:8b'}"), "unknown-key", "fault", "approval"),
    (aux("approval: {effort: low}"), "unknown-key", "fault", "approval"),
    (aux("approval: {provider: cirus, model: 'qwen3:8b'}"), "unknown-provider", "fault", "approval"),
    ("delegation: {provider: auto}", "unknown-provider", "fault", "delegation"),
    (aux("approval: {reasoning_effort: hihg}"), "unknown-effort", "fault", "approval"),
    (aux("approval: {reasoning_effort: 'off'}"), "unknown-effort", "fault", "approval"),
    ("agent: {reasoning_effort: turbo}", "unknown-effort", "fault", "main"),
    ("agent: {reasoning_overrides: {atlas-mini: maximum}}", "unknown-effort", "fault", "main"),
    ("""agent: {reasoning_overrides: '{"atlas-mini": "max"}'}""", "override-string", "fault", "main"),
    (aux("background_review: {reasoning_effort: low}"), "ignored-effort", "advice", "background_review"),
    (aux("moa_reference: {reasoning_effort: low}"), "ignored-effort", "advice", "moa_reference"),
    (aux(f"approval: {{{PIN}, timeout: 5}}"), "short-timeout", "advice", "approval"),
    (aux(f"compression: {{{PIN}, timeout: 120}}"), "short-timeout", "advice", "compression"),
]
LEFT_TO_THE_USER = [
    (aux("approval: {provider: cirrus}"), "half-pin", "fault", "approval"),
    (aux("approval: {provider: deepseek}"), "half-pin", "advice", "approval"),
    (aux("approval: {model: atlas-mini}"), "half-pin", "advice", "approval"),
    (aux("curator: {provider: deepseek}"), "half-pin", "fault", "curator"),
    (
        aux("mcp: {provider: deepseek, model: d, base_url: 'https://x.example', api_key: k}"),
        "leftover-url",
        "fault",
        "mcp",
    ),
    (aux(f"mcp: {{{PIN}, api_key: old}}"), "leftover-key", "advice", "mcp"),
    (aux(f"weather: {{{PIN}}}"), "unknown-task", "advice", "weather"),
    (aux(f"titles: {{{PIN}}}"), "unknown-task", "fault", "titles"),
    (aux("approval: 'qwen3:8b'"), "not-a-block", "fault", "approval"),
    (aux("approval: {timeout: 30s}"), "bad-timeout", "fault", "approval"),
    (aux("approval: {provider: antropic, model: claude}"), "unknown-provider", "fault", "approval"),
    (aux("approval: {provider: cirrus, model: 'qwen3-8b'}"), "unknown-model", "advice", "approval"),
    ("agent: {reasoning_overrides: {Atlas-Mini: low}}", "override-unmatched", "advice", "main"),
    ("agent: {reasoning_effort: xhigh}", "costly-default", "advice", "main"),
    ("moa: {presets: {p: {aggregator: {reasoning_effort: high}}}}", "incomplete-moa-slot", "fault", "moa.p.aggregator"),
    ("fallback_providers: [{provider: cirrus}]", "incomplete-fallback", "fault", "fallback.1"),
    ("providers: {atlas: {api_key: '${NOT_SET}'}}", "unset-variable", "fault", "provider atlas"),
    ("providers: {cirrus: {key_env: NOT_SET}}", "unset-variable", "advice", "provider cirrus"),
]
SOUND = [
    aux(f"approval: {{{PIN}, base_url: '', api_key: '', reasoning_effort: false}}, transient_retries: 1"),
    aux("approval: {provider: custom, model: q, base_url: 'http://localhost:11434/v1'}"),
    aux("approval: {model: q, base_url: 'https://x.example/v1', api_key: '${HOME}'}"),
    aux("approval: {provider: openrouter, model: a/b, timeout: 5}, vision: {provider: main}"),
    aux("compression: {max_tokens: 900, max_output_tokens: 900, max_concurrency: 1}"),
    aux("session_search: {provider: auto, model: ''}, approval: null"),
    "agent: {reasoning_effort: high, reasoning_overrides: {claude-opus-4-8: max}}",
]


@pytest.mark.parametrize("example", CURABLE, ids=lambda example: example[1])
def test_a_mistake_is_found_and_its_fix_leaves_nothing_to_find(healthy, example):
    case = edited(healthy, example[0])
    assert example[1:] in found(case)
    assert found(fixed(case)) == []


@pytest.mark.parametrize("example", LEFT_TO_THE_USER, ids=lambda example: example[1])
def test_a_mistake_that_takes_a_decision_is_found_and_left_alone(healthy, example):
    case = edited(healthy, example[0])
    assert found(case) == [example[1:]]
    assert fixes(diagnose(case)) == {}


@pytest.mark.parametrize("text", SOUND)
def test_sound_settings_give_no_finding(healthy, text):
    assert found(edited(healthy, text)) == []


def test_hermes_own_defaults_written_out_in_full_give_no_fault_and_no_paid_probe(healthy):
    case = with_config(healthy, merged(healthy.abilities.defaults, healthy.config))
    assert [finding for finding in found(case) if finding[1] == "fault"] == []
    assert {probe.route.provider for probe in plan(case)} == {"atlas"}


def test_frequent_tasks_on_an_expensive_main_model(healthy):
    def facts(route):
        return Facts(output_price=25 if route == Route("atlas", "atlas-large") else 1, vision=False)

    case = edited(healthy, aux(f"approval: {{{PIN}}}, vision: {{{PIN}}}"), facts=facts)
    assert found(case) == [("expensive-main", "advice", "compression", TITLES), ("blind-vision", "advice", "vision")]


def test_usage_on_the_main_model_betrays_a_fallback(healthy):
    case = edited(healthy, aux(f"approval: {{{PIN}}}"), used={("approval", "atlas-large"), ("mcp", "atlas-large")})
    assert found(case) == [("past-fallback", "fault", "approval")]


def test_an_answer_that_takes_longer_than_the_timeout(healthy):
    slow = {"mcp": Outcome("mcp", 0, seconds=40.0), "compression": Outcome("compression", 0, seconds=200.0)}
    case = healthy._replace(outcomes=slow)
    assert found(case) == [("too-slow", "fault", "mcp")]
    assert found(fixed(case)) == []


def test_old_fragments_are_a_fault_only_where_hermes_still_makes_them(healthy):
    titles = [("A {good} title", 5, ""), ("```json #2", 4, "atlas-large")]
    assert bool(found(healthy._replace(titles=titles))) is ("checks_titles" not in healthy.repairs)
    assert found(healthy._replace(titles=titles[:1])) == []
    assert found(edited(healthy, aux(f"{TITLES}: {{{PIN}}}"), titles=titles)) == []


def test_a_hermes_between_the_two_gets_its_own_findings(healthy):
    case = edited(healthy, "providers: {atlas: {key_cmd: mint}}", repairs=BETWEEN)
    assert [finding[:2] for finding in found(case)] == [("key-cmd", "fault")]
    assert "key-cmd" not in [finding[0] for finding in found(fixed(case))]

    pinned = edited(healthy, aux(f"{TITLES}: {{provider: deepseek, model: d}}"), repairs=BETWEEN)
    behind = edited(healthy, "fallback_providers: [{provider: deepseek, model: d}]", repairs=BETWEEN)
    assert (found(pinned), found(behind)) == ([], [("structured-output", "fault", TITLES)])


def test_a_logged_failure_counts_until_its_route_is_changed(healthy):
    case = edited(healthy, aux(f"mcp: {{{PIN}}}"), changed_at=100)
    logged = Outcome("mcp", 50, "cirrus", "qwen3:8b", case.url(case.task("mcp")), "HTTP 401: no")
    assert still_applies(case, logged)
    assert not still_applies(case, logged._replace(model="other"))
    assert not still_applies(case, logged._replace(endpoint="http://elsewhere/v1"))
    assert still_applies(case, logged._replace(model="other", at=150))


def test_no_key_in_a_url_reaches_a_finding(healthy):
    url = "https://me:hunter2@old.example/v1?api_key=hunter3"
    (finding,) = diagnose(edited(healthy, aux(f"mcp: {{{PIN}, base_url: '{url}'}}")))
    assert "old.example" in finding.symptom
    assert "hunter" not in str(finding)


_WORDS = "auxiliary delegation agent moa presets aggregator providers fallback_providers approval title_generation"
_KEYS = "provider model base_url api_key timeout extra_body fallback_chain reasoning_effort reasoning_overrides key_cmd"
_VALUES = ["auto", "ollama", "nous", "cirrus", "http://[", "${X}", "", "high", "nan"]
_ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(_VALUES),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from([*_WORDS.split(), *_KEYS.split(), 1]), inner, max_size=4)
    ),
    max_leaves=6,
)
_BLOCK = st.dictionaries(st.sampled_from(_KEYS.split()), _ANYTHING, max_size=5)


@given(st.dictionaries(st.sampled_from(_WORDS.split()), _ANYTHING | _BLOCK, max_size=3), _BLOCK)
def test_no_config_breaks_a_rule(healthy, sections, block):
    case = with_config(healthy, merged(merged(healthy.config, {"auxiliary": {TITLES: block}}), sections))
    assert all(finding.tasks and all(finding.texts) for finding in diagnose(case))
    assert plan(case)[0].name == "main"
