"""A provider that Hermes knows, sent to the scripted one: prices, capabilities and no reopening."""

import json

import pytest

from gateway_client.demo.sandbox import open_sandbox
from gateway_client.errors import DeclinedError, UsageError
from gateway_client.rules.choice import Choice, Scope
from gateway_client.session.events import Question
from tests.talk import talking

MODELS = {"atlas": ["atlas-large"], "deepseek": ["deepseek-v4-pro", "deepseek-v4-flash", "deepseek-v4-gold"]}


@pytest.fixture
def sandbox():
    with open_sandbox(MODELS) as sandbox:
        text = sandbox.home.config.read_text()
        sandbox.home.config.write_text(text[: text.index("  deepseek:")])
        models = {
            name: {
                "reasoning": True,
                "tool_call": True,
                "limit": {"context": 200_000},
                "cost": {"input": 1, "output": 2},
            }
            for name in MODELS["deepseek"]
        }
        models["deepseek-v4-gold"]["cost"] = {"input": 30, "output": 150}
        entry = {"id": "deepseek", "name": "DeepSeek", "env": ["DEEPSEEK_API_KEY"], "models": models}
        (sandbox.home.path / "models_dev_cache.json").write_text(json.dumps({"deepseek": entry}))
        url = sandbox.provider.url("deepseek")
        sandbox.home.dotenv.write_text(f"DEEPSEEK_API_KEY=demo-key-deepseek\nDEEPSEEK_BASE_URL={url}\n")
        yield sandbox


async def test_switching_and_confirming(sandbox, generation):
    async with talking(sandbox, generation) as talk:
        await talk.ask()
        live = talk.session.live.id
        await talk.pick("deepseek", "deepseek-v4-pro", "xhigh")
        assert await talk.ask() == ("deepseek", "deepseek-v4-pro", "max")
        assert talk.session.live.id == live

        talk.answers = [None]
        with pytest.raises(DeclinedError):
            await talk.pick("deepseek", "deepseek-v4-gold", "low")
        assert "150" in talk.seen(Question)[0].asks[0].text
        assert await talk.ask() == ("deepseek", "deepseek-v4-pro", "max")

        talk.answers = [0]
        with talk.watching() as sent:
            await talk.pick("deepseek", "deepseek-v4-gold", "low")
        assert [call.get("confirm_expensive_model") for call in sent if call["key"] == "model"] == [None, True]
        await talk.pick("deepseek", "deepseek-v4-flash", "none", Scope.ONCE)
        assert await talk.ask() == ("deepseek", "deepseek-v4-flash", "none")
        assert await talk.ask() == ("deepseek", "deepseek-v4-gold", "low")
        assert len(talk.seen(Question)) == 2  # going back to what was confirmed does not ask again
        with pytest.raises(UsageError, match="no fast mode"):
            await talk.pick(fast=True)


async def test_the_launch_choice_lasts_for_the_run_and_writes_nothing(sandbox, generation):
    text = sandbox.home.config.read_text().replace("onboarding:\n  seen:\n    profile_build_offered: true\n", "")
    sandbox.home.config.write_text(text)
    async with talking(sandbox, generation, launch=Choice("deepseek", "deepseek-v4-pro", "low")) as talk:
        assert await talk.ask() == ("deepseek", "deepseek-v4-pro", "low")
        await talk.pick("atlas", "atlas-large", "high")
        await talk.session.new()
        talk.said.clear()
        assert await talk.ask() == ("deepseek", "deepseek-v4-pro", "low")
    assert sandbox.home.config.read_text() == text


async def test_from_no_provider_to_a_working_one(sandbox, generation):
    text, keys = sandbox.home.config.read_text(), sandbox.home.dotenv.read_text()
    sandbox.home.config.write_text(text[text.index("approvals:") : text.index("providers:\n")])
    sandbox.home.dotenv.write_text(keys.partition("\n")[2])
    async with talking(sandbox, generation) as talk:
        with pytest.raises(Exception, match=r"(?i)provider|model"):
            await talk.session.send("hello")
        assert talk.session.phase == "no agent"
        await talk.session.call("model.save_key", slug="deepseek", api_key="demo-key-deepseek")
        await talk.pick("deepseek", "deepseek-v4-pro", "high", Scope.GLOBAL)
        assert await talk.ask() == ("deepseek", "deepseek-v4-pro", "high")
