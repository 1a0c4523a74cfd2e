import contextlib
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gateway_client.catalogue import Catalogue, Known
from gateway_client.errors import UsageError
from gateway_client.home.meddling import config_kept, is_discovery
from gateway_client.home.models_dev import ModelsDev
from gateway_client.home.paths import Home
from gateway_client.rules.choice import Route
from gateway_client.rules.facts import Facts, from_endpoint, from_gateway, from_models_dev, is_sound, tokens
from gateway_client.rules.providers import free_slug, parse_key, parse_url, read_options
from tests.picker_support import CONFIG, CURRENT, OPUS, published, row, usual_rows

FIELDS = ["cost", "input", "limit", "context", "reasoning_options", "type", "values", "effort", "models", "meta", "m"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([*FIELDS, "$1", "nan"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=4),
)


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path, tmp_path / "data", tmp_path / "cache")
    models_dev = {
        "openrouter": {"models": {OPUS.model: published(1_000_000, (5, 25), "low high", vision=True)}},
        "google": {"api": "https://g.invalid/v1/", "models": {OPUS.model: published(200_000, (6, 30), "max")}},
    }
    (tmp_path / "models_dev_cache.json").write_text(json.dumps(models_dev))
    return home


def catalogue(home, extra="", rows=None, served=None):
    Known(read_options({"providers": usual_rows() if rows is None else rows}), served or {}).save(home)
    return Catalogue.load(home, yaml.safe_load(CONFIG + extra))


def test_facts_belong_to_the_pair_of_provider_and_model(home):
    known = catalogue(home, "custom_providers: [{name: Mine, base_url: 'https://g.invalid/v1'}]")
    assert known.facts(OPUS)._asdict().items() >= {"context": 10**6, "input_price": 5, "vision": True}.items()
    assert known.facts(OPUS).levels == ["low", "high"]
    assert known.facts(Route("gemini", OPUS.model)).levels == ["max"]  # by Hermes's name for the provider
    assert known.facts(Route("custom:mine", OPUS.model)).context == 200_000  # by its URL
    assert known.facts(Route("atlas", OPUS.model)) == Facts()


def test_unknown_is_not_zero():
    facts = Facts(**from_models_dev({"limit": {"context": 0}, "cost": {}}))
    assert (facts, facts.free, facts.warnings(10**6), facts.cost(1, 1, 1)) == (Facts(), False, [], None)
    assert [tokens(count) for count in (512, 32_768, 999_999, 1_048_576)] == ["512", "32k", "1M", "1M"]


def test_the_gateway_gives_prices_and_locks():
    pricing = {"a": {"input": "$0.30", "output": "$1.20", "cache": None}, "b": {"input": "free", "free": True}}
    listed = row("nous", "Nous", "ab", pricing=pricing, unavailable_models=["a"])
    paid, free = (Facts(**from_gateway(listed)[model]) for model in "ab")
    assert (paid.cost(10**6, 10**6, 10**6), paid.locked, free.free, free.locked) == (1.8, True, True, False)
    assert "locked" not in from_gateway(listed | {"free_tier_pending": True})["a"]


def test_model_overrides_win_in_both_directions(home):
    overrides = """model_overrides:
      _default: {supports_reasoning: false, context_window: 70000}
      openrouter:
        Openai/GPT-4-turbo: {supports_reasoning: true}
        openai/gpt-5.4: {supports_reasoning: false}
    """
    known = catalogue(home, overrides)
    assert known.facts(Route("openrouter", "openai/gpt-4-turbo")).reasoning is True
    assert known.facts(Route("openrouter", "openai/gpt-5.4")).reasoning is False
    assert (known.facts(CURRENT).context, known.facts(OPUS).context) == (70_000, 10**6)  # a default only fills gaps


def test_with_nothing_else_it_lists_what_the_config_names(home):
    config = yaml.safe_load(CONFIG) | {"model": {"provider": "deepseek", "default": "v4"}}
    listed = {provider.slug: list(provider.models) for provider in Catalogue.load(home, config).connected}
    assert listed == {"atlas": ["atlas-mini", "atlas-large", "atlas-deep", "atlas-plain"], "deepseek": ["v4"]}


def test_an_endpoint_that_is_gone_or_has_moved_loses_its_cached_models(home):
    rows = [row(slug, slug, ["old"], is_user_defined=True, api_url="http://old.invalid") for slug in ("atlas", "gone")]
    known = catalogue(home, rows=rows, served={"http://atlas.invalid/v1": {"new": {"context": 8000}}})
    assert (list(known.providers), list(known.providers["atlas"].models)[4:]) == (["atlas"], ["new"])


@pytest.mark.parametrize("name", ["catalogue.json", "models-dev.json"])
@pytest.mark.parametrize("damage", ["{", '{"format": 1, "listed": [[1]], "served": 2, "providers": {"openrouter": 3}}'])
def test_a_damaged_cache_is_rebuilt(home, name, damage):
    catalogue(home)
    (home.cache / name).write_text(damage)
    assert Catalogue.load(home, yaml.safe_load(CONFIG)).provider("atlas")
    known = catalogue(home)
    assert (known.facts(OPUS).context, "openrouter" in known.providers) == (10**6, True)
    assert not ModelsDev(home).behind_hermes


@pytest.mark.parametrize(
    ("name", "provider", "route"),
    [
        ("atlas-mini", "", ("atlas", "atlas-mini")),
        (OPUS.model, "", OPUS),
        (f"openrouter/{OPUS.model}", "", OPUS),
        ("openrouter/acme/new-1:free", "", ("openrouter", "acme/new-1:free")),
        ("unlisted/model", "", ("atlas", "unlisted/model")),
        ("tiny3.1:8b-q4", "My Lab", ("custom:my-lab", "tiny3.1:8b-q4")),
        ("", "OpenRouter", OPUS),
    ],
)
def test_typed_names_become_routes(home, name, provider, route):
    known = catalogue(home, "custom_providers: [{name: My Lab, base_url: 'http://lab.invalid'}]")
    assert known.resolve(name, provider, Route("custom:atlas", "atlas-large")) == route


def test_an_id_that_two_other_providers_offer_is_not_guessed(home):
    known = catalogue(home, rows=[row("one", "One", ["m"]), row("two", "Two", ["m"])])
    with pytest.raises(UsageError, match="offered by one and two"):
        known.resolve("m", "", CURRENT)
    assert known.resolve("m", "", Route("two", "x")) == ("two", "m")


@given(JSON)
def test_any_json_gives_sound_facts(data):
    listed = read_options({"providers": [data, {"slug": "s", "models": ["m"], "pricing": {"m": data}}]})
    assert all(map(is_sound, [from_models_dev(data), from_endpoint(data), *listed[-1].models.values()]))


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("localhost:8000", "http://localhost:8000/v1"),
        ("api.example.com/openai/v1/", "https://api.example.com/openai/v1"),
        ("http://[::1]:8000/v1/chat/completions", "http://[::1]:8000/v1"),
    ],
)
def test_pasted_addresses(text, url):
    assert parse_url(text) == url


@pytest.mark.parametrize("text", ["", "ftp://x", "http://x:port", "a b", "https://me:secret@x", "https://x?key=secret"])
def test_bad_addresses_are_refused_without_being_repeated(text):
    with pytest.raises(UsageError) as refusal:
        parse_url(text)
    assert "secret" not in str(refusal.value)


@given(st.text(max_size=30))
def test_what_is_accepted_as_a_key_or_an_address_is_one_word(text):
    for parse in (parse_key, parse_url):
        with contextlib.suppress(UsageError):
            assert len(parse(text).split()) == 1


def test_a_new_endpoint_takes_no_name_that_is_in_use():
    assert free_slug("LM Studio", {"lm-studio-api"}) == "lm-studio-api-2"


async def test_a_rewrite_by_discovery_is_taken_back_and_other_changes_are_kept(home):
    mine = "# mine\ncustom_providers:\n  - {name: a, base_url: u}  # here\nagent:\n  reasoning_effort: low\n"
    home.config.write_text(mine)
    async with config_kept(home, is_discovery):
        rewritten = yaml.safe_load(mine) | {"agent": {"reasoning_effort": "high"}, "_config_version": 33}
        rewritten["custom_providers"][0]["models"] = ["m"]
        home.config.write_text(yaml.safe_dump(rewritten))
    assert home.config.read_text() == mine.replace("low", "high")

    async with config_kept(home, is_discovery):
        home.config.write_text(edited := mine.replace("base_url: u", "base_url: v") + "# new\n")
    assert home.config.read_text() == edited
