"""The live test, and the log watch, on each real Hermes."""

import asyncio
import json
import socket
import threading

import psutil
import pytest

from gateway_client.demo.provider import Reply
from gateway_client.doctor.checkup import gather
from gateway_client.doctor.live import try_all, try_route
from gateway_client.doctor.results import last_outcomes
from gateway_client.errors import GatewayError
from gateway_client.home.log import LogWatch
from gateway_client.rules.doctor.outcome import Cause
from tests.clinic import TITLES, Clinic, faults
from tests.support import hermes_in, until


@pytest.fixture
def clinic(sandbox, hermes):
    return Clinic(sandbox, hermes)


@pytest.fixture
def closed_port():
    with socket.socket() as held:  # bound, so that nobody else takes it, but not listening
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


async def test_each_distinct_route_gets_one_request_and_they_run_together(clinic):
    for task in ("approval", "mcp", "monitor"):
        clinic.pin(task, "qwen3:8b", "cirrus", timeout=90)
    clinic.pin("skills_hub", "qwen3:8b", "cirrus", reasoning_effort="low")
    clinic.configure(delegation={"provider": "cirrus", "model": "qwen3:8b"})
    together = threading.Barrier(3, timeout=20)
    clinic.provider.script = lambda _: Reply("A fine title", status=200 if together.wait() < 3 else 500)

    assert await clinic.live() == []
    sent = sorted((request.provider, request.model, request.effort or "") for request in clinic.chats)
    assert [route[:2] for route in sent] == [("atlas", "atlas-large"), ("cirrus", "qwen3:8b"), ("cirrus", "qwen3:8b")]
    assert sent[2][2] == "low"
    outcomes = clinic.case.outcomes
    assert len(outcomes) >= 18
    assert (outcomes["mcp"].answered_by, outcomes["mcp"].endpoint) == ("qwen3:8b", clinic.provider.url("cirrus"))
    assert outcomes["vision"].answered_by == "atlas-large"
    assert last_outcomes(clinic.home, clinic.case.lanes) == outcomes


async def test_names_the_endpoint_the_cause_and_the_model_that_really_answered(clinic, closed_port):
    models = {"approval": "stuck", "mcp": "spent", "monitor": "locked", "skills_hub": "busy", "goal_judge": "gone"}
    for task, model in (models | {"tts_audio_tags": "broken", "kanban_decomposer": "expired"}).items():
        clinic.pin(task, model)
    clinic.pin("profile_describer", "x", "custom", base_url=f"http://127.0.0.1:{closed_port}/v1", api_key="k-123456")
    clinic.pin("triage_specifier", "x/y", "openrouter")
    clinic.configure(fallback_providers=[{"provider": "cirrus", "model": "spent"}])

    found = faults(await clinic.live(wait=4))

    outcomes = clinic.case.outcomes
    assert {name: (o.cause, o.answered_by) for name, o in outcomes.items() if not o.ok} == {
        "approval": (Cause.TIMEOUT, "atlas-large"),
        "mcp": (Cause.QUOTA, "atlas-large"),
        "skills_hub": (Cause.RATE, "atlas-large"),
        "profile_describer": (Cause.REFUSED, "atlas-large"),
        "triage_specifier": (Cause.LOGIN, "atlas-large"),
        "monitor": (Cause.KEY, ""),
        "kanban_decomposer": (Cause.KEY, ""),
        "goal_judge": (Cause.MISSING, ""),
        "tts_audio_tags": (Cause.SERVER, ""),
        "fallback.1": (Cause.QUOTA, ""),
    }
    assert f"stuck at {clinic.provider.url('borealis')}" in found["no-answer"].cause
    assert "The server is up" in found["no-answer"].cause
    assert "does not have this model" in found["not-found"].cause
    assert f"127.0.0.1:{closed_port}" in found["unreachable"].cause
    assert sum(request.model == "stuck" for request in clinic.chats) == 1
    assert "demo-key" not in f"{outcomes} {found} {(clinic.home.cache / 'tested.json').read_text()}"
    assert not (clinic.home.path / "logs" / "agent.log").exists()  # or a chat would take the test for a failure


async def test_a_title_request_that_is_refused_does_not_condemn_the_other_tasks(clinic):
    def refuses_titles(request):
        return Reply("Bad request", status=400) if request.texts("system") else Reply("ok")

    clinic.provider.script = refuses_titles
    assert [finding.tasks for finding in await clinic.live()] == [(TITLES,)]
    assert len(clinic.chats) == 2


async def test_a_hosted_main_model_that_cannot_see_is_no_fault_and_its_key_is_never_benched(clinic):
    clinic.hermes.env.update(DEEPSEEK_API_KEY="dummy-key-1", DEEPSEEK_BASE_URL=clinic.provider.url("atlas"))
    clinic.configure(model={"provider": "deepseek", "default": "deepseek-v4-pro"})
    blind = {"deepseek-v4-pro": {"attachment": False, "modalities": {"input": ["text"]}}}
    (clinic.home.path / "models_dev_cache.json").write_text(json.dumps({"deepseek": {"models": blind}}))
    findings = await clinic.live()
    assert [(f.severity, f.tasks, f.symptom) for f in findings] == [
        ("advice", ("vision",), "Images cannot be described")
    ]

    clinic.provider.script = lambda _: Reply("Insufficient balance", status=402)
    assert "out-of-quota" in faults(await clinic.live())
    assert "exhausted" not in (clinic.home.path / "auth.json").read_text()


async def test_a_route_can_be_tried_before_it_is_saved(clinic):
    clinic.pin("approval", "locked")
    clinic.hermes.env["SMALL_KEY"] = "small-key-1"
    before = clinic.home.config.read_bytes()
    block = {"provider": "custom", "model": "qwen3:8b", "base_url": clinic.provider.url("cirrus")}

    outcome = await try_route(
        clinic.hermes, "approval", {("auxiliary", "approval"): block | {"api_key": "${SMALL_KEY}"}}
    )

    assert (outcome.ok, outcome.answered_by) == (True, "qwen3:8b")
    assert [(r.provider, r.authorization) for r in clinic.chats] == [("cirrus", "Bearer small-key-1")]
    assert clinic.home.config.read_bytes() == before
    assert last_outcomes(clinic.home, gather(clinic.hermes).lanes) == {}  # it was not the saved route that passed


async def test_the_watch_sees_a_fallback_and_a_passed_test_clears_it(clinic):
    clinic.pin("approval", "spent")
    clinic.pin(TITLES, "locked")
    watch = LogWatch(clinic.home)
    assert clinic.run("approval", TITLES, "mcp") == {"approval": "atlas-large", TITLES: None, "mcp": "atlas-large"}

    assert [(outcome.task, outcome.summary) for outcome in watch.poll()] == [
        ("approval", "out of quota (429), fell back to atlas-large"),
        (TITLES, "key rejected (401)"),
    ]
    assert watch.poll() == []
    found = clinic.findings()
    assert list(faults(found)) == ["out-of-quota", "key-rejected"]
    assert "demo-key" not in str(found)

    clinic.provider.script = lambda _: Reply("A fine title")
    assert clinic.run("approval") == "spent"
    assert [(f.rule, f.severity) for f in clinic.findings()] == [("key-rejected", "fault"), ("lapse", "advice")]
    assert await clinic.live() == []
    assert clinic.findings() == []


async def test_cancelling_ends_the_process(sandbox):
    clinic = Clinic(sandbox, hermes_in(sandbox, "0.19"))
    clinic.pin("approval", "stuck")
    test = asyncio.create_task(clinic.live(wait=600))
    await until(lambda: any(request.model == "stuck" for request in clinic.chats))
    (process,) = [child for child in psutil.Process().children() if "probe.py" in " ".join(child.cmdline())]

    test.cancel()
    with pytest.raises(asyncio.CancelledError):
        await test
    assert not process.is_running()


async def test_the_deadline_holds_when_every_endpoint_hangs(sandbox):
    clinic = Clinic(sandbox, hermes_in(sandbox, "0.19"))
    clinic.pin("approval", "qwen3:8b", "cirrus")
    clinic.provider.script = lambda _: Reply(hold=threading.Event())

    await clinic.live(wait=1)

    assert {outcome.cause for outcome in clinic.case.outcomes.values()} == {Cause.TIMEOUT}
    assert not clinic.case.outcomes["approval"].fell_back


async def test_a_hermes_that_cannot_run_the_test_says_why(sandbox):
    hermes = hermes_in(sandbox, "0.19")
    broken = hermes._replace(python=(*hermes.python, "-S"))  # without its packages
    with pytest.raises(GatewayError, match="could not run the test: ModuleNotFoundError"):
        await try_all(broken, gather(hermes))
