"""What a row of the routing table says is what the provider gets, on each real Hermes."""

import subprocess

import pytest
import pytest_asyncio

from gateway_client.demo.provider import Reply, echo
from gateway_client.demo.sandbox import open_sandbox
from gateway_client.errors import UsageError
from gateway_client.routing import Routing
from gateway_client.rules.choice import Route
from gateway_client.rules.pins import AUTO, append_changes, move_changes
from gateway_client.settings import LocalSettings
from gateway_client.wire.child import ChildTransport
from gateway_client.wire.gateway import Gateway
from tests.support import hermes_in, until

pytestmark = pytest.mark.asyncio(loop_scope="module")

SMALL, CODER = Route("cirrus", "qwen3:8b"), Route("borealis", "qwen/qwen3-coder")
PLUGIN = """
def register(ctx):
    ctx.register_auxiliary_task(key="my_task", display_name="Mine", description="Sorts mail", defaults={"timeout": 7})
"""


class Bench:
    def __init__(self, sandbox, hermes):
        self.sandbox, self.provider, self.hermes = sandbox, sandbox.provider, hermes
        self.settings = LocalSettings(sandbox.home, hermes)
        self.events = []
        self.gateway = Gateway(ChildTransport(hermes, sandbox.cwd), self.events.append)

    async def call_task(self, task):
        await self.gateway.call("llm.oneshot", task=task, input="ping")
        return self.provider.requests[-1]

    async def prompt(self, text, **choice):
        self.topic = f"{text} {len(self.events)}."  # tells this conversation's requests from an earlier one's
        session = (await self.gateway.call("session.create", **choice))["session_id"]
        await self.gateway.call("prompt.submit", session_id=session, text=self.topic)
        await until(lambda: any(e.type == "message.complete" and e.session == session for e in self.events))
        return session

    def is_idle(self, session):
        last = [event for event in self.events if event.session == session][-1]
        return last.type == "session.info" and not last.payload.get("running")

    def run_in_hermes(self, code):
        """For what no gateway call sets off."""
        subprocess.run([*self.hermes.python, "-c", code], env=self.hermes.env, cwd=self.sandbox.cwd, check=True)
        return [request for request in self.provider.requests if "in a process" in str(request.body)][-1]

    async def request(self, wanted):
        """The first such request of the last conversation."""
        return await until(
            lambda: next((r for r in self.provider.requests if self.topic in str(r.body) and wanted(r)), None)
        )

    async def request_to(self, route):
        return await self.request(lambda request: (request.provider, request.model) == route)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running(generation):
    with open_sandbox() as sandbox:
        plugin = sandbox.home.path / "plugins" / "mine"
        plugin.mkdir(parents=True)
        (plugin / "plugin.yaml").write_text("name: mine\nversion: '1'\n")
        (plugin / "__init__.py").write_text(PLUGIN)
        with sandbox.home.config.open("a") as config:
            config.write("plugins:\n  enabled: [mine]\n")
        bench = Bench(sandbox, hermes_in(sandbox, generation))
        bench.original = sandbox.home.config.read_bytes()
        yield bench
        await bench.gateway.close()


@pytest.fixture
def bench(running):
    running.sandbox.home.config.write_bytes(running.original)
    running.provider.requests.clear()
    running.provider.script = echo
    return running


@pytest_asyncio.fixture(loop_scope="module")
async def routing(bench):
    return await Routing.open(bench.settings)


def got(request):
    return Route(request.provider, request.model), request.effort


def says(lane):
    return lane.route, lane.effort


async def test_a_pinned_task_reaches_its_endpoint_with_its_effort_and_key(bench, routing):
    pins = {"compression": "minimal", "approval": "none", "vision": "low", "goal_judge": "high", "my_task": "xhigh"}
    for task, level in pins.items():
        await routing.route(task, SMALL, level)
        request = await bench.call_task(task)
        assert got(request) == says(routing.lane(task)) == (SMALL, level)
        assert request.authorization == "Bearer demo-key-cirrus"


async def test_default_removes_the_effort_and_auto_the_pin(bench, routing):
    await routing.route("mcp", CODER, "high")
    await routing.route("mcp", effort="default")
    assert got(await bench.call_task("mcp")) == says(routing.lane("mcp")) == (CODER, None)
    await routing.route("mcp", AUTO)
    assert got(await bench.call_task("mcp")) == says(routing.lane("mcp")) == (("atlas", "atlas-large"), None)
    assert bench.sandbox.home.config.read_bytes() == bench.original


async def test_a_new_pin_leaves_the_old_endpoint_and_key_behind(bench, routing):
    fields = {"base_url": bench.provider.url("cirrus"), "api_key": "old-key", "timeout": "300"}
    await routing.route("compression", Route("custom", "x"), fields=fields)
    request = await bench.call_task("compression")
    assert (request.provider, request.model, request.authorization) == ("cirrus", "x", "Bearer old-key")

    await routing.route("compression", CODER)

    request = await bench.call_task("compression")
    assert (got(request), request.authorization) == ((CODER, None), "Bearer demo-key-borealis")
    assert routing.config["auxiliary"]["compression"] == {**CODER._asdict(), "timeout": 300}


@pytest.mark.parametrize(
    "block",
    [
        {"model": "atlas-mini"},
        {"provider": "cirrus"},
        {"provider": "cirrus", "model": None},
        {"base_url": "http://127.0.0.1:9/v1"},
        {**SMALL._asdict(), "reasoning_effort": False},
        {**SMALL._asdict(), "reasoning_effort": "off"},
        {**SMALL._asdict(), "reasoning_effort": "high", "extra_body": {"reasoning": {"effort": "low"}}},
        {**SMALL._asdict(), "extra_body": {"reasoning_effort": "low"}},
    ],
    ids=str,
)
async def test_a_block_written_by_hand_is_read_as_hermes_reads_it(bench, routing, block):
    await routing.save({("auxiliary", "monitor"): block})
    assert got(await bench.call_task("monitor")) == says(routing.lane("monitor"))


async def test_the_tasks_are_those_of_this_hermes_and_its_plugins(routing, generation):
    names = {lane.name for lane in routing.lanes}
    assert names & {"web_extract", "review"} == {"web_extract" if generation == "0.19" else "review"}
    assert routing.lane("my_task").summary.startswith("Mine: atlas")
    assert routing.setting("auxiliary.my_task.timeout") == 7


async def test_titles(bench, routing):
    await routing.route("title_generation", SMALL, "high", {"enabled": "true"})
    await bench.prompt("Please name this conversation")
    lane = routing.lane("title_generation")
    assert got(await bench.request_to(SMALL)) == says(lane)
    assert (lane.effort, lane.ignored) == (("none", "high") if routing.abilities.modern else ("high", None))


@pytest.mark.parametrize(("route", "level"), [(SMALL, "low"), (None, "low"), (SMALL, None)])
async def test_delegation(bench, routing, route, level):
    def delegate(request):
        first = request.texts("user")[-1:] == [bench.topic] and not request.after_tool
        return Reply(tool=("delegate_task", {"goal": f"Count for {bench.topic}"})) if first else echo(request)

    bench.provider.script = delegate
    await routing.route("delegation", route, level)
    await bench.prompt("Delegate")
    child = await bench.request(lambda request: request.texts("user")[0].startswith("Count for"))
    assert got(child) == says(routing.lane("delegation"))


@pytest.mark.parametrize(("route", "level"), [(None, "low"), (SMALL, "low"), (SMALL, None)])
async def test_background_review(bench, routing, route, level):
    await routing.save({("memory", "nudge_interval"): 1})
    await routing.route("background_review", route, level)
    await bench.prompt("Remember me")
    review = await bench.request(lambda request: request.texts("user")[-1] != bench.topic)
    lane = routing.lane("background_review")
    assert got(review) == says(lane)
    assert lane.ignored == (None if route and routing.abilities.modern else level)


async def test_the_curator(bench, routing):
    await routing.route("curator", SMALL, "high")
    request = bench.run_in_hermes("from agent import curator; curator._run_llm_review('in a process')")
    assert got(request) == says(routing.lane("curator"))
    assert routing.lane("curator").ignored == "high"


async def test_auto_under_a_mixture_of_agents_means_its_aggregator(bench, routing):
    await routing.route("moa.default.aggregator", SMALL)
    await routing.route("main", Route("moa", "default"))
    call = "call_llm(task='mcp', messages=[{'role': 'user', 'content': 'in a process'}])"
    request = bench.run_in_hermes(f"from agent.auxiliary_client import call_llm; {call}")
    assert got(request) == says(routing.lane("mcp")) == (SMALL, None)


async def test_a_pin_to_a_provider_in_the_older_list_form(bench, routing):
    entry = {
        "name": "Lab Box",
        "base_url": bench.provider.url("cirrus"),
        "api_key": "lab-key",
        "discover_models": False,
    }
    await routing.save({("custom_providers",): [entry]})
    await routing.route("approval", Route("custom:lab-box", "qwen3:8b"), "low")
    request = await bench.call_task("approval")
    assert (got(request), request.authorization) == ((SMALL, "low"), "Bearer lab-key")


async def test_moa_slots(bench, routing):
    deep = Route("atlas", "atlas-deep")
    await routing.route("moa.default.reference.1", SMALL, "low")
    await routing.route("moa.default.reference.2", CODER)
    await routing.route("moa.default.aggregator", deep)
    await bench.prompt("Advise me", provider="moa", model="default")
    slots = [lane for lane in routing.lanes if lane.kind == "moa"]
    assert [says(lane) for lane in slots] == [(SMALL, "low"), (CODER, None), (deep, "high")]
    assert [got(await bench.request_to(lane.route)) for lane in slots] == [says(lane) for lane in slots]


async def test_fallbacks_are_tried_in_the_order_shown(bench, routing):
    bench.provider.script = lambda r: Reply("quota exceeded", status=402) if r.provider == "atlas" else echo(r)
    for route in (CODER, SMALL):
        await routing.save(append_changes(routing.config, routing.abilities, ("fallback_providers",), route))
    await routing.save(move_changes(routing.config, routing.lane("fallback.2"), -1))
    await routing.set_effort("low", SMALL.model)
    await bench.prompt("Fall back")
    assert got(await bench.request(lambda request: request.provider != "atlas")) == says(routing.lane("fallback.1"))
    assert routing.lane("fallback.1").route == SMALL


async def test_the_main_lane_with_no_effort_set(bench, routing):
    await routing.set_effort("default")
    await bench.prompt("Hello")
    assert got(await bench.request(lambda request: request.is_turn)) == says(routing.lane("main"))


async def test_the_reviewer_runs_on_its_own_model_with_delegations_effort(bench, routing):
    await routing.route("delegation", CODER, "low")
    if routing.abilities.modern:
        await routing.route("review", SMALL)
        session = await bench.prompt("Review me")
        await until(lambda: bench.is_idle(session))
        await bench.gateway.call("slash.exec", session_id=session, command="review")
        assert got(await bench.request_to(SMALL)) == says(routing.lane("review")) == (SMALL, "low")
    else:
        with pytest.raises(UsageError, match="no task 'review'"):
            await routing.route("review", SMALL)


async def test_a_new_conversation_gets_the_main_lane(bench, routing):
    await routing.save({("model", "base_url"): bench.provider.url("atlas"), ("model", "api_key"): "old-key"})
    await routing.route("main", CODER, "high")
    await bench.prompt("Hello")
    request = await bench.request(lambda request: request.is_turn)
    assert got(request) == says(routing.lane("main")) == (CODER, "high")
    assert request.authorization == "Bearer demo-key-borealis"
