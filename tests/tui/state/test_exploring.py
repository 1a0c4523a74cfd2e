"""What the picker finds out by itself. Every address that it asks here is a server of the test's own."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gateway_client.rules.choice import Route
from tests.picker_support import CONFIG, OPUS, ScriptedWorkspace, picking, published
from tests.support import until
from tui.state.picker import Step


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path.startswith("/hanging"):
            return self.server.closing.wait()
        refused = self.path.startswith("/keyed") and self.headers["Authorization"] != "Bearer fake-key-123"
        page = self.server.pages.get(self.path)
        self.send_response(401 if refused else 200 if page else 404)
        self.end_headers()
        return self.wfile.write((page if isinstance(page, str) else json.dumps(page)).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.closing, server.url = [], threading.Event(), f"http://127.0.0.1:{server.server_port}"
        server.pages = {
            "/keyed/v1/models": {"data": [{"id": "big", "max_model_len": 131_072}]},
            "/llama/v1/models": {"data": [{"id": "small.gguf", "meta": {"n_ctx": 4096, "n_ctx_train": 8192}}]},
            "/empty/v1/models": {"object": "list", "data": None},
            "/website/v1/models": "<html>",
            "/api.json": {"openrouter": {"models": {OPUS.model: published(123_000, (1, 2), "low")}}},
        }
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


def exploring(tmp_path, server, providers="", **env):
    local = ",".join(f"{name}={server.url}/{name}/v1" for name in ("llama", "empty", "website", "absent"))
    env |= {"HERMES_DIAL_LOCAL_SERVERS": local, "HERMES_DIAL_MODELS_DEV_URL": f"{server.url}/api.json"}
    config = CONFIG.replace("http://atlas.invalid", f"{server.url}/atlas")
    return ScriptedWorkspace(tmp_path, config.replace("providers:\n", f"providers:\n{providers}"), env=env)


async def test_servers_are_asked_at_once_and_one_that_hangs_holds_up_none(tmp_path, server):
    providers = f"""\
  slow: {{base_url: "{server.url}/hanging/v1"}}
  keyed: {{base_url: "{server.url}/keyed/v1", api_key: "${{MY_KEY}}"}}
"""
    workspace = exploring(tmp_path, server, providers)
    workspace.home.dotenv.write_text("MY_KEY=fake-key-123\n")
    (workspace.home.path / "models_dev_cache.json").unlink()
    workspace.gate.clear()  # nor does the gateway
    await workspace.reload()
    models = workspace.models
    task = asyncio.create_task(models.explore())
    await until(lambda: models.catalogue.facts(Route("keyed", "big")).context == 131_072)
    await until(lambda: models.catalogue.facts(OPUS).context == 123_000)
    await until(lambda: len(models.local_servers) == 2 and "atlas" in models.unreachable)
    found = {found.name: found.models for found in models.local_servers}
    assert found == {"llama": {"small.gguf": {"context": 4096}}, "empty": {}}
    assert models.unreachable["atlas"] == "it answered HTTP 404"
    task.cancel()
    await asyncio.wait([task])


@pytest.mark.parametrize("offline", [True, False])
async def test_a_fresh_copy_of_models_dev_is_not_fetched_and_offline_nothing_is(tmp_path, server, offline):
    workspace = exploring(tmp_path, server, HERMES_DIAL_OFFLINE=str(int(offline)))
    await workspace.reload()
    await workspace.models.explore()
    assert workspace.models.catalogue.facts(OPUS).context == 1_000_000
    assert "/api.json" not in server.asked
    assert bool(server.asked) is not offline


async def test_an_endpoint_that_wants_a_key_is_asked_for_one_and_can_be_removed(tmp_path, server):
    workspace = exploring(tmp_path, server, HERMES_DIAL_OFFLINE="1")
    before = workspace.home.config.read_text()
    async with picking(workspace) as ui:
        await ui.burst("add an", "<enter>", "not a url", "<enter>")
        assert "not a web address" in ui.text
        await ui.burst("<ctrl+u>", f"{server.url}/website/v1", "<enter>")
        await ui.shows("was not added: its reply is not a list of models")
        assert workspace.home.config.read_text() == before

        await ui.burst("<enter>", f"{server.url}/keyed/v1", "<enter>", "fake-key-123", "<enter>")
        await until(lambda: ui.picker.step is Step.MODEL)
        assert "131k" in ui.cursor_row
        assert "fake-key-123" in workspace.home.dotenv.read_text()
        assert "fake-key-123" not in workspace.home.config.read_text()

        await ui.burst("<escape>", "<ctrl+d>")
        assert "-    key_env:" in ui.text
        await ui.burst("<down>", "<enter>")
        await ui.shows("is disconnected.")
        assert workspace.home.config.read_text() == before
