import contextlib

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gateway_client.errors import UsageError
from gateway_client.rules.choice import Choice, Route, Scope, check_route, parse_model_command, parse_reasoning_command
from gateway_client.rules.effort import LEVELS

WORDS = st.sampled_from(["--provider", "--reasoning", "—once", "--global", "high", "a/b", "--", "-", "=", "x:1"])
IDS = st.text("abc/:@~.-–_[]1 ", min_size=1, max_size=12)


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("", Choice()),
        ("--reasoning HIGH m --provider p", Choice("p", "m", "high")),
        ("m —provider p –reasoning low ——once", Choice("p", "m", "low", Scope.ONCE)),
        ("m --provider=custom:lab --global", Choice("custom:lab", "m", None, Scope.GLOBAL)),
        ("Team  Model 7B", Choice(model="Team Model 7B")),
        ("@cf/a--b/tiny3.1:8b[1m]", Choice(model="@cf/a--b/tiny3.1:8b[1m]")),
    ],
)
def test_the_typed_form(text, choice):
    assert parse_model_command(text) == choice


@pytest.mark.parametrize("text", ["m --reasoning turbo", "--reasoning", "m --reasoning off", "--reasoning --once"])
def test_a_bad_level(text):
    with pytest.raises(UsageError) as error:
        parse_model_command(text)
    assert str(error.value) == "/model --reasoning takes none, minimal, low, medium, high, xhigh, max or ultra"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("m --tui-session", "no flag --tui-session"),
        ("m --once --global", "only one of"),
        ("m --provider", "needs a provider"),
        ("m" * 501, "at most 500"),
        ("m\x1b[2J", "control characters"),
    ],
)
def test_refusals_name_their_cause(text, reason):
    with pytest.raises(UsageError, match=reason):
        parse_model_command(text)


def test_reasoning_takes_a_scope():
    assert parse_reasoning_command("High —global") == ("high", Scope.GLOBAL)


@given(IDS, IDS, st.sampled_from([None, "none", *LEVELS]), st.sampled_from(Scope))
def test_a_route_that_is_accepted_survives_the_command(provider, model, effort, scope):
    try:
        check_route(Route(provider, model))
    except UsageError:
        assume(False)
    choice = Choice(provider, model, effort, scope)
    assert parse_model_command(choice.arguments()) == choice


@given(st.lists(WORDS | st.text(max_size=8), max_size=8).map(" ".join))
def test_any_text_is_refused_or_gives_a_command_with_only_our_flags(text):
    with contextlib.suppress(UsageError):
        choice = parse_model_command(text)
        flags = [word for word in choice.arguments().split() if word.startswith("--")]
        assert len(flags) == 1 + bool(choice.provider) + bool(choice.effort)
