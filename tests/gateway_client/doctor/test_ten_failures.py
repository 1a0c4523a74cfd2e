"""Each of the ten silent failures, set off in each real Hermes. 0.19 has all ten, and 0.22 has the repairs."""

import json
import subprocess

import pytest

from gateway_client.client import open_session
from gateway_client.demo.provider import Reply
from gateway_client.doctor.checkup import gather
from gateway_client.home.usage import read_titles
from gateway_client.rules.doctor.outcome import Cause
from tests.clinic import TITLES, Clinic, faults
from tests.support import until

SCHEMA = {"response_format": {"type": "json_schema", "json_schema": {"name": "x", "schema": {"type": "object"}}}}


@pytest.fixture
def clinic(sandbox, hermes):
    return Clinic(sandbox, hermes)


@pytest.fixture
def repaired(generation):
    return generation == "0.22"


async def test_a_healthy_set_up_has_no_finding_and_the_plain_doctor_calls_nothing(clinic):
    clinic.pin("approval", "qwen3:8b", "cirrus", reasoning_effort="low")
    assert clinic.run(TITLES, "approval") == {TITLES: "A fine title", "approval": "qwen3:8b"}
    clinic.provider.requests.clear()
    before = clinic.home.config.read_bytes()

    assert clinic.findings() == []
    assert clinic.provider.requests == []
    assert await clinic.live() == []
    assert clinic.home.config.read_bytes() == before


async def test_1_titles_that_are_json_fragments(clinic, repaired):
    def thinks_until_cut_off(request):
        cut_off = not request.is_turn and (repaired or request.effort != "none")
        return Reply('{"title": "Fix the CI' if cut_off else "Fix the CI")

    clinic.provider.script = thinks_until_cut_off
    if repaired:
        assert clinic.run(TITLES) is None
        assert [(finding.rule, finding.severity) for finding in await clinic.live()] == [("no-title", "advice")]
        return
    async with open_session(clinic.hermes, cwd=clinic.sandbox.cwd) as session:
        await session.send("Why is the build red?")
        await until(lambda: read_titles(clinic.home, 1))
    findings = clinic.findings()
    assert '{"title": "Fix the CI' in faults(findings)["title-fragments"].symptom

    clinic.fix(findings)
    assert clinic.run(TITLES) == "Fix the CI"
    assert clinic.findings() == []


async def test_2_stacked_parameter_rejections(clinic, repaired):
    clinic.pin(TITLES, "picky", reasoning_effort="low")
    assert clinic.run(TITLES) == ("A fine title" if repaired else None)
    from_log, tested = clinic.findings(), await clinic.live()
    if repaired:
        assert faults(from_log) == faults(tested) == {}
        return
    assert list(faults(from_log)) == list(faults(tested)) == ["rejected-fields"]
    assert ["temperature" in request.body for request in clinic.chats if request.model == "picky"] == [True, False]

    clinic.fix(from_log)
    assert clinic.findings() == []
    assert clinic.run(TITLES) == "A fine title"


async def test_2_a_fallback_that_rejects_a_parameter(clinic, repaired):
    clinic.pin("approval", "spent", fallback_chain=[{"provider": "cirrus", "model": "picky"}])
    assert clinic.run("approval") == ("picky" if repaired else None)
    found = faults(await clinic.live())
    assert set(found) == ({"out-of-quota"} if repaired else {"out-of-quota", "rejected-fields"})


def test_3_the_upgrade_switch_has_no_effect(clinic, repaired):
    def model_is_called():
        exchange = "'Fix the build'" if repaired else "'Fix the build', 'Done'"
        code = f"""
import threading, uuid, hermes_state, agent.title_generator as titles
db, name = hermes_state.SessionDB(), uuid.uuid4().hex
db.create_session(name, "tui")
titles.maybe_auto_title(db, name, {exchange}, [])
[thread.join() for thread in threading.enumerate() if thread.name == "auto-title"]
"""
        clinic.provider.requests.clear()
        subprocess.run([*clinic.hermes.python, "-c", code], env=clinic.hermes.env, check=True)
        return bool(clinic.chats)

    clinic.configure(auxiliary={TITLES: {"model_upgrade_enabled": False}})
    assert model_is_called() is not repaired
    findings = clinic.findings()
    assert list(faults(findings)) == ([] if repaired else ["upgrade-switch"])
    if not repaired:
        clinic.fix(findings)
        assert not model_is_called()
        assert clinic.findings() == []


def test_4_an_endpoint_that_never_answers(clinic, repaired):
    def waits():
        assert clinic.run(TITLES) == "A fine title"  # from the main model
        return sum(request.model == "stuck" for request in clinic.chats)

    clinic.pin(TITLES, "stuck", timeout=1)
    assert waits() == (1 if repaired else 3)
    findings = {finding.rule: finding for finding in clinic.findings()}
    assert clinic.provider.url("borealis") in findings["no-answer"].cause
    assert findings["no-answer"].symptom.startswith("atlas-large answers in place of stuck")
    assert ("retried-timeouts" in findings) is not repaired
    if not repaired:
        clinic.fix([findings["retried-timeouts"]])
        assert waits() == 1
        assert "retried-timeouts" not in [finding.rule for finding in clinic.findings()]


async def test_5_the_walk_stops_at_a_fallback_that_is_out_of_quota(clinic, repaired):
    chain = [{"provider": "borealis", "model": "spent"}, {"provider": "cirrus", "model": "qwen3:8b"}]
    clinic.configure(model={"default": "spent"}, fallback_providers=chain)
    assert [(f.rule, f.severity) for f in clinic.findings()] == ([] if repaired else [("quota-walk", "advice")])
    assert clinic.run(TITLES) == ("A fine title" if repaired else None)
    from_log, tested = faults(clinic.findings()), await clinic.live()
    assert ("quota-walk" in from_log) is ("quota-walk" in faults(tested)) is not repaired
    assert clinic.case.outcomes["main"].cause == Cause.QUOTA
    if not repaired:
        clinic.fix(tested)
        assert "quota-walk" not in faults(clinic.findings())
        assert clinic.run(TITLES) == "A fine title"
        assert clinic.chats[-1].provider == "cirrus"


async def test_6_a_route_that_rejects_structured_output(clinic, repaired):
    clinic.pin("mcp", "schemaless", extra_body=SCHEMA)
    assert clinic.run("mcp") == ("schemaless" if repaired else None)
    findings = await clinic.live()
    assert list(faults(findings)) == ([] if repaired else ["structured-output"])
    if not repaired:
        clinic.fix(findings)
        assert clinic.run("mcp") == "schemaless"
        assert clinic.findings() == []


def test_7_an_expired_xai_token(clinic, repaired):
    """Hermes sends that token to x.ai alone, so this asks it which login it would renew, and sends nothing."""

    def renews():
        code = (
            "from agent import auxiliary_client as c; provider = c._resolve_task_provider_model('approval')[0];"
            "print(c._auth_refresh_provider_for_route(provider, 'https://api.x.ai/v1'))"
        )
        return subprocess.check_output([*clinic.hermes.python, "-c", code], env=clinic.hermes.env) == b"xai-oauth\n"

    clinic.configure(model={"provider": "xai-oauth", "default": "grok-4"})
    findings = clinic.findings()
    assert renews() is repaired
    assert list(faults(findings)) == ([] if repaired else ["xai-token"])
    if not repaired:
        clinic.fix(findings)
        assert renews()
        assert faults(clinic.findings()) == {}


async def test_8_key_cmd_breaks_a_lane(clinic, repaired):
    clinic.configure(providers={"atlas": {"api_key": "", "key_cmd": "echo minted-token-1"}})
    clinic.provider.script = lambda request: Reply("ok", status=200 if "minted" in request.authorization else 401)
    assert clinic.run("approval") == ("atlas-large" if repaired else None)
    assert list(faults(clinic.findings())) == ([] if repaired else ["key-cmd"])
    assert list(faults(await clinic.live())) == ([] if repaired else ["key-cmd"])


async def test_9_a_local_ollama_url_is_never_used(clinic, repaired):
    clinic.hermes.env["OPENAI_API_KEY"] = "for-openai-alone"
    clinic.pin(TITLES, "qwen3:8b", "ollama", base_url=clinic.provider.origin)
    assert clinic.run(TITLES) == ("A fine title" if repaired else None)
    findings = clinic.findings()
    assert list(faults(findings)) == ([] if repaired else ["local-ollama"])
    if not repaired:
        assert clinic.chats == []
        clinic.fix(findings)
        assert clinic.findings() == []
        assert clinic.run(TITLES) == "A fine title"
        assert [(r.path, r.authorization) for r in clinic.chats] == [("/v1/chat/completions", "Bearer none")]


def test_10_the_goal_judges_nous_login_is_dead(clinic, repaired):
    clinic.pin("goal_judge", "hermes-4", "nous")
    assert ("Nous" in clinic.run("goal_judge")) is repaired
    rule = "nous-login" if repaired else "goal-judge-login"
    assert list(faults(clinic.findings())) == [rule]

    # A stored token proves nothing while the log shows that it failed.
    (clinic.home.path / "auth.json").write_text(json.dumps({"providers": {"nous": {"refresh_token": "stale"}}}))
    assert gather(clinic.hermes).nous_login
    assert list(faults(clinic.findings())) == [rule]
    (clinic.home.path / "logs" / "agent.log").unlink()
    assert clinic.findings() == []
