"""Listing and setting up providers on the real gateways, proven on the requests that the provider receives."""

import asyncio
import contextlib
import stat

import pytest

from gateway_client.client import open_session
from gateway_client.rules.choice import Choice, Route
from gateway_client.rules.clamps import NO_LEVEL, sent_as
from tests.picker_support import picking, request_for
from tests.support import hermes_in, until
from tui.state.picker import Step
from tui.state.workspace import Workspace

LEGACY = """\
  lab: {{stale_timeout_seconds: 300}}
  box: {{base_url: "{box}", model: "a:7b"}}
# my own servers
custom_providers:
  - {{name: lab, base_url: "{lab}", model: m1}}  # in the cellar
  - {{name: Shed, base_url: "{lab}/", api_key: same-key-123, discover_models: false, models: [m1]}}
"""


@contextlib.asynccontextmanager
async def connected(sandbox, generation, **variables):
    """A workspace with a conversation. Every address that it may ask of its own accord is the scripted provider's."""
    hermes = hermes_in(sandbox, generation)
    nowhere = {"HERMES_DIAL_LOCAL_SERVERS": "", "HERMES_DIAL_MODELS_DEV_URL": ""}
    env = hermes.env | nowhere | {"HERMES_DIAL_OFFLINE": "0"} | variables
    hermes = hermes._replace(env=env)
    workspace = Workspace(sandbox.home, sandbox.cwd, env, hermes=hermes)
    await workspace.reload()
    async with open_session(hermes, cwd=sandbox.cwd) as workspace.session:
        yield workspace


async def sent(workspace, sandbox, choice):
    async with asyncio.timeout(60):
        await workspace.session.pick(choice)
        await workspace.session.send("hello")
    return sandbox.provider.turns[-1]


async def pick(ui, *keys):
    ui.picks.clear()
    if len(ui.app.screen_stack) == 1:
        await ui.open()
    await ui.burst(*keys)
    return (await until(lambda: ui.picks))[0].choice


def only_with_a_key(list_models):
    def guarded(handler, name):
        return list_models(handler, name) if handler.headers["Authorization"] else handler._json({}, 401)

    return guarded


async def test_every_endpoint_is_listed_whole_and_the_config_is_left_alone(sandbox, generation):
    provider, config = sandbox.provider, sandbox.home.config
    provider.models |= {"box": ["a:7b", "b:3b", "c:1b", "tiny:7b"], "lab": ["m1", "m2"], "home": ["h1", "h2"]}
    provider.windows["tiny:7b"] = 32_768
    legacy = LEGACY.format(box=provider.url("box"), lab=provider.url("lab"))
    config.write_text(config.read_text() + legacy + f'  - {{name: Home, base_url: "{provider.url("home")}"}}\n')
    async with connected(sandbox, generation) as workspace:
        await workspace.call("config.get", key="reasoning")
        before = config.read_bytes()
        await workspace.models.explore(force=True)
        catalogue = workspace.models.catalogue
        assert config.read_bytes() == before

        listed = {provider.slug: list(provider.models) for provider in catalogue.connected}
        assert list(listed)[:3] == ["atlas", "borealis", "cirrus"]  # the working ones first
        assert listed["box"] == provider.models["box"]
        assert (listed["custom:lab"], listed["custom:home"], "lab" in listed) == (["m1", "m2"], ["h1", "h2"], False)
        assert "custom" not in catalogue.providers
        assert catalogue.providers["deepseek"].key_env == "DEEPSEEK_API_KEY"
        assert catalogue.facts(Route("atlas", "atlas-plain")).reasoning is False
        assert "below Hermes's minimum" in workspace.models.warnings(Route("box", "tiny:7b"), 0)[0]
        assert "demo-key" not in "".join(path.read_text() for path in sandbox.home.cache.glob("*.json"))

        for route, server in ((Route("box", "b:3b"), "box"), (Route("custom:lab", "m1"), "lab")):
            turn = await sent(workspace, sandbox, Choice(*route, "ultra"))
            level = sent_as(route, "ultra", endpoint=True, modern=workspace.session.dial.modern)
            assert (turn.provider, turn.model, turn.effort) == (server, route.model, level)


async def test_keys_are_saved_used_and_removed(sandbox, generation):
    provider, home = sandbox.provider, sandbox.home
    provider.models["deep"] = ["deepseek-v4-pro"]
    twin = f'  twin: {{base_url: "{provider.url("atlas")}", api_key: fake-deep-key, discover_models: false}}\n'
    home.config.write_text(home.config.read_text() + twin)
    home.dotenv.write_text("# mine\nOPENROUTER_API_KEY=sk-or-old-key\nOTHER=1\n")
    before = home.config.read_bytes()
    async with (
        connected(sandbox, generation, DEEPSEEK_BASE_URL=provider.url("deep")) as workspace,
        picking(workspace, request_for(workspace)) as ui,
    ):

        async def disconnect(name):
            await ui.burst(
                *["<escape>"] * (ui.picker.step is Step.MODEL), "<ctrl+u>", name, "<ctrl+d>", "<down>", "<enter>"
            )
            await ui.shows("is disconnected.")

        await disconnect("openrouter")
        assert home.dotenv.read_text() == "# mine\nOTHER=1\n"
        await ui.burst("<ctrl+u>", "deepseek", "<enter>", "fake-deep-key", "<enter>")
        await ui.shows("Model (step 2/3)")
        await ui.burst("<escape>")
        await ui.burst("<ctrl+u>", "openrouter", "<enter>", "sk-or-fake-key", "<enter>")
        await ui.shows("OpenRouter is connected.")
        assert "sk-or-fake-key" in home.dotenv.read_text()
        assert stat.S_IMODE(home.dotenv.stat().st_mode) == 0o600

        # The address that the shell gave for DeepSeek outlives the saving of another key.
        route = Route("deepseek", "deepseek-v4-pro")
        for level in ("minimal", "xhigh"):
            turn = await sent(workspace, sandbox, Choice(*route, level))
            assert (turn.provider, turn.authorization) == ("deep", "Bearer fake-deep-key")
            modern = workspace.session.dial.modern
            assert (turn.effort or NO_LEVEL) == sent_as(route, level, endpoint=False, modern=modern)
        await disconnect("deepseek")
        assert "fake-deep-key" not in home.dotenv.read_text()
        assert home.config.read_bytes() == before


@pytest.mark.parametrize("way", ["found", "typed"])
async def test_from_no_provider_to_a_server_of_ones_own(sandbox, generation, way, monkeypatch):
    provider, config = sandbox.provider, sandbox.home.config
    text = config.read_text()
    config.write_text("# mine\n" + text[text.index("approvals:") : text.index("providers:\n  atlas")])
    if way == "typed":
        monkeypatch.setattr(
            provider.RequestHandlerClass, "_models", only_with_a_key(provider.RequestHandlerClass._models)
        )
    servers = f"Ollama={provider.url('cirrus')},LM Studio={provider.url('absent')}"
    async with (
        connected(sandbox, generation, HERMES_DIAL_LOCAL_SERVERS=servers * (way == "found")) as workspace,
        picking(workspace, request_for(workspace, route=Route("", ""))) as ui,
    ):
        assert "No provider is connected yet." in ui.text
        if way == "found":
            assert "Ollama (found on this machine)" in ui.cursor_row
            assert "LM Studio (found" not in ui.text
            await ui.burst("<enter>")
        else:
            await ui.burst("<enter>", provider.url("cirrus") + "/chat/completions", "<enter>", "fake-key-1", "<enter>")
        await until(lambda: ui.picker.step is Step.MODEL)
        turn = await sent(workspace, sandbox, await pick(ui, "qwen", "<enter>", "h", "<enter>"))
        assert (turn.provider, turn.model, turn.effort) == ("cirrus", "qwen3:8b", "high")
        assert (turn.authorization == "Bearer fake-key-1") is (way == "typed")
        assert config.read_text().startswith("# mine\n")
        assert workspace.models.local_servers == []
