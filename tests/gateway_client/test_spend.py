import contextlib
import sqlite3

import pytest

from gateway_client.client import open_session
from gateway_client.demo.provider import Reply
from gateway_client.errors import DatabaseError
from gateway_client.rules.choice import Route
from gateway_client.spend import dollars, read_spend
from tests.clinic import TITLES, Clinic, publish_prices, record, usage
from tests.support import until

LARGE, SMALL = Route("atlas", "atlas-large"), Route("cirrus", "qwen3:8b")


@pytest.fixture
def home(sandbox):
    publish_prices(
        sandbox,
        atlas={"atlas-large": (5, 25), "atlas-mini": (1, 5), "atlas-deep": (10, 50)},
        cirrus={"qwen3:8b": (0.1, 0.2)},
    )
    return sandbox.home


def priced(home, **options):
    return {(item.task, item.route): item.price for item in read_spend(home, **options).items}


async def test_a_real_conversation_is_counted_per_task(sandbox, hermes, home):
    clinic = Clinic(sandbox, hermes)
    clinic.pin(TITLES, SMALL.model, SMALL.provider)
    clinic.provider.script = lambda request: Reply("four" * 10, "hmm " * 30) if request.is_turn else Reply("A title")
    async with open_session(hermes, cwd=sandbox.cwd) as session:
        await session.send("Why is the build red?")
        await until(lambda: len(read_spend(home).items) == 2)  # beside the running gateway

    main, title = read_spend(home).items
    assert (main.task, main.route, title.task, title.route) == ("main", LARGE, TITLES, SMALL)
    assert (main.tokens.calls, main.tokens.input, main.tokens.output, main.tokens.reasoning_share) == (
        1,
        1000,
        40,
        0.75,
    )
    assert (main.cost, main.basis) == (pytest.approx((1000 * 5 + 40 * 25) / 1e6), "estimate")


def test_each_kind_of_cost_is_told_apart(sandbox, home):
    rows = [
        usage("", "atlas-large", "atlas", cost=2, actual=3),
        usage("", "atlas-large", "atlas", session="child", cost=1),
        usage("", "mix", "moa"),
        usage("compression", "atlas-large", "auto", url=sandbox.provider.url("atlas") + "/", cached=1_000_000),
        usage("approval", "mystery", "cirrus"),
        usage("mcp", "gpt", "openai-codex", status="included"),
        usage("vision", "atlas-large", "custom", url="http://me:hunter2@10.0.0.9/v1"),
    ]
    record(home, rows, [("child", '{"_delegate_from": "s"}', 0, None)])
    assert priced(home) == {
        ("main", LARGE): "$3.00",
        ("delegation", LARGE): "$1.00",
        ("moa", Route("moa", "mix")): "unpriced",
        ("compression", LARGE): "~$12.50",
        ("approval", Route("cirrus", "mystery")): "unpriced",
        ("mcp", Route("openai-codex", "gpt")): "included",
        ("vision", Route("http://•••@10.0.0.9/v1", "atlas-large")): "unpriced",  # the same name proves no price
    }
    spend = read_spend(home)
    assert spend.total.price == "~$16.50+"
    assert "3 unpriced calls" in spend.legend


def test_rows_without_a_provider_join_the_only_one_that_has_the_model(home):
    record(home, [usage(TITLES, "qwen3:8b", "cirrus", cost=1), usage(TITLES, "qwen3:8b")])
    assert priced(home) == {(TITLES, SMALL): "~$1.12"}


def test_nothing_unknown_adds_up_to_zero_dollars(home):
    record(home, [usage("mcp", "mystery"), usage("", "gpt", "openai-codex", status="included")])
    assert read_spend(home).total.price == "unpriced"
    assert [dollars(amount) for amount in (0.00001, 0.004, 1234.5)] == ["<$0.0001", "$0.0040", "$1,234.50"]


def test_a_costly_task_is_priced_on_the_cheaper_connected_models(home):
    record(home, [usage("compression", *LARGE[::-1], calls=100), usage("mcp", *LARGE[::-1], tokens=(10, 10))])
    costly, slight = read_spend(home).items
    assert [(option.route.model, round(option.cost, 2)) for option in costly.cheaper] == [
        ("qwen3:8b", 0.12),
        ("atlas-mini", 1.5),
    ]
    assert slight.cheaper == ()


def test_a_hosted_provider_is_known_by_its_url_and_offers_its_models_before_any_gateway_has_run(sandbox):
    publish_prices(sandbox, deepseek={"pro": (2, 8), "flash": (0.2, 0.8)})
    record(sandbox.home, [usage("approval", "pro", "auto", url="https://api.deepseek.com/v1/")])
    (item,) = read_spend(sandbox.home).items
    assert (item.route, item.price) == (Route("deepseek", "pro"), "~$2.80")
    assert item.cheaper == ((Route("deepseek", "flash"), pytest.approx(0.28)),)


def test_days_limit_the_rows(home):
    record(home, [usage("mcp", "a", days_ago=3), usage("vision", "a", days_ago=40)])
    assert [len(priced(home, days=days)) for days in (1, 30, 60)] == [0, 1, 2]


def test_many_rows_add_up_across_slices(home):
    record(home, [usage("mcp", f"m{number % 3}", tokens=(2, 1), cost=0.5) for number in range(12_001)])
    total = read_spend(home).total
    assert (total.tokens.calls, total.tokens.total, total.cost) == (12_001, 36_003, 6000.5)


def test_values_of_the_wrong_type_do_no_harm(home):
    record(home, [("s", None, 7, None, None, None, "x", None, 1.5, *[None] * 3, "x", "y", *[None] * 4)])
    assert priced(home) == {("main", Route("7", "")): "unpriced"}


def test_the_database_is_neither_changed_nor_created(home):
    path = home.path / "state.db"
    with pytest.raises(DatabaseError, match="no usage yet"):
        read_spend(home)
    assert not path.exists()
    record(home, [usage("mcp", "a")])
    before = path.read_bytes()
    read_spend(home)
    assert path.read_bytes() == before


def test_a_locked_database_is_named_as_such(home):
    record(home, [usage("mcp", "a")])
    with contextlib.closing(sqlite3.connect(home.path / "state.db")) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(DatabaseError, match="locked by another program"):
            read_spend(home)


@pytest.mark.parametrize(("content", "message"), [(b"", "unfamiliar layout"), (b"junk" * 100, "not a database")])
def test_an_unfamiliar_database_is_named_as_such(home, content, message):
    (home.path / "state.db").write_bytes(content)
    with pytest.raises(DatabaseError, match=message):
        read_spend(home)
