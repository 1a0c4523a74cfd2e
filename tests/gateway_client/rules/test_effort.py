import json
from pathlib import Path

import pytest

from gateway_client.rules.choice import Choice, Route, Scope
from gateway_client.rules.effort import LEVELS, Effort, next_level, resolve_effort
from gateway_client.rules.facts import Facts
from gateway_client.rules.setup import Plan, Setup

CASES = json.loads(Path(__file__).with_name("override_cases.json").read_text())["cases"]
A, B = Route("p", "a"), Route("p", "b")


@pytest.mark.parametrize("version", ["0.19", "0.22"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_overrides_match_as_in_hermes(case, version):
    config = {"agent": {"reasoning_overrides": case["overrides"]}}
    assert resolve_effort(config, case["model"], modern=version == "0.22").level == case["expected"][version]


def test_precedence():
    config = {"agent": {"reasoning_effort": "medium", "reasoning_overrides": {"m-1.5": "low"}}}
    assert resolve_effort(config, "m-1-5", "high") == Effort("high", "session")
    assert resolve_effort(config, "m-1-5") == Effort("low", "model", "m-1.5")
    assert resolve_effort(config, "other") == Effort("medium", "global")
    assert resolve_effort({"agent": None}, "other") == Effort(None, "provider")


@pytest.mark.parametrize(("value", "level"), [(False, "none"), ("none", "none"), ("", None), ("off", None), ([], None)])
def test_unset_and_off_differ(value, level):
    assert resolve_effort({"agent": {"reasoning_effort": value}}, "m").level == level


def test_stepping_never_climbs_to_the_dearest_levels():
    steps = [next_level(level) for level in (None, "none", *LEVELS)]
    assert steps == ["medium", "minimal", "low", "medium", "high", "xhigh", "minimal", "minimal", "minimal"]


def test_a_pin_rests_where_it_cannot_apply():
    assert Setup(A, "high").usable_pin(Facts()) == "high"
    assert Setup(A, "high").usable_pin(Facts(reasoning=False)) is None
    assert Setup(A, "none").usable_pin(Facts(can_disable=False)) is None


def test_how_choices_change_a_plan():
    once = Plan(Setup(A, "low")).changed_by(Choice(*B, scope=Scope.ONCE))
    assert once == Plan(Setup(A, "low"), Setup(B, "low"))
    assert once.changed_by(Choice(effort="high")) == Plan(Setup(A, "high"), Setup(B, "high"))
    assert once.changed_by(Choice(*A)) == Plan(Setup(A, "low"))
    assert once.changed_by(Choice(*B, "high", Scope.GLOBAL)) == Plan(Setup(B))
