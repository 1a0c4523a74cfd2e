"""Routing through the REST API of each real `hermes serve`."""

import re

import pytest
import yaml

from gateway_client.demo.sandbox import open_sandbox
from gateway_client.errors import ConfigError, GatewayError, RefusedError
from gateway_client.routing import Routing
from gateway_client.rules.choice import Route
from gateway_client.rules.pins import AUTO
from gateway_client.wire.rest import CommentsAtRiskError, RemoteSettings
from tests.support import TOKEN, serving

SMALL = Route("cirrus", "qwen3:8b")


@pytest.fixture(scope="module")
def server(generation):
    with open_sandbox() as sandbox, serving(sandbox, generation) as url:
        yield sandbox, url, sandbox.home.config.read_text()


@pytest.fixture
def file(server):
    sandbox, _, original = server
    sandbox.home.config.write_text(re.sub(r" *#.*", "", original).replace("demo-key-atlas", "${ATLAS_KEY}"))
    return sandbox.home.config


@pytest.fixture
async def routing(server, file):
    return await Routing.open(RemoteSettings(server[1], TOKEN))


async def test_pins_and_efforts_are_stored_and_removed_and_keys_survive(routing, file):
    before = yaml.safe_load(file.read_text())
    diff = await routing.route("goal_judge", SMALL, "none", {"timeout": "45"})
    await routing.set_effort("high", "acme-4.5")
    after = yaml.safe_load(file.read_text())
    assert "+    model: qwen3:8b" in diff
    assert after["auxiliary"]["goal_judge"] == {**SMALL._asdict(), "reasoning_effort": "none", "timeout": 45}
    assert after["agent"]["reasoning_overrides"]["acme-4.5"] == "high"
    assert after["providers"] == before["providers"]
    assert "demo-key" not in str(routing.config)

    await routing.route("goal_judge", AUTO, "default", {"timeout": "60"})  # 60 is the default, which is not stored

    assert routing.lane("goal_judge").summary.endswith("(auto), effort provider default")
    assert routing.setting("auxiliary.goal_judge.timeout") == 60


async def test_comments_are_kept_or_else_only_erased_with_consent(routing, file):
    file.write_text(text := "# why: budget\n" + file.read_text())
    if not routing.abilities.modern:
        with pytest.raises(CommentsAtRiskError, match="reasoning_effort: low"):
            await routing.route("vision", effort="low")
        assert file.read_text() == text
        routing.settings.may_erase_comments = True
    await routing.route("vision", effort="low")
    assert routing.lane("vision").effort == "low"
    assert ("# why: budget" in file.read_text()) == routing.abilities.modern


async def test_a_write_that_the_server_drops_is_reported(routing, file):
    (marker := file.with_name(".managed")).touch()
    try:
        with pytest.raises(ConfigError, match=r"did not store auxiliary\.vision\.reasoning_effort"):
            await routing.route("vision", effort="low")
    finally:
        marker.unlink()


async def test_a_broken_remote_file_is_not_replaced(routing, file):
    file.write_text(text := file.read_text() + "toolsets: [web\n")
    with pytest.raises(ConfigError, match=r"remote config\.yaml, line"):
        await routing.settings.write({("agent", "reasoning_effort"): "low"})
    assert file.read_text() == text


async def test_a_wrong_token_or_server_is_named(server):
    sandbox, url, _ = server
    with pytest.raises(RefusedError, match="refused the token"):
        await RemoteSettings(url, "some-other-token").read()
    with pytest.raises(GatewayError, match="HTTP 404"):
        await RemoteSettings(sandbox.provider.origin, TOKEN).read()
