import pytest
import pytest_asyncio

from gateway_client.demo.provider import echo
from gateway_client.demo.sandbox import open_sandbox
from tests.talk import talking


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _shared_talk(generation):
    with open_sandbox() as sandbox:
        sandbox.provider.models["cirrus"] += [
            "tiny:7b",
            "Team Model 7B",
            "gpt-5.4",
        ]  # up front, since Hermes caches the list
        sandbox.provider.windows = {"llama3.3:70b": 64_000, "tiny:7b": 32_768}
        async with talking(sandbox, generation) as talk:
            yield talk, talk.config.read_bytes()


@pytest_asyncio.fixture(loop_scope="module")
async def talk(_shared_talk):
    """A new conversation on the original config.yaml. The gateway is shared, as one takes seconds to start."""
    talk, config = _shared_talk
    talk.config.write_bytes(config)
    talk.provider.script = echo
    talk.answers = [0]  # to ending the last test's background work
    await talk.session.new()
    talk.events, talk.said, talk.answers = [], [], []
    return talk


@pytest.fixture
def modern(generation):
    return generation != "0.19"
