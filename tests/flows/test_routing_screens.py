import contextlib

import pytest
import yaml
from textual import events

from gateway_client.demo.provider import Reply
from gateway_client.doctor.results import last_outcomes
from gateway_client.home.paths import remote_home
from gateway_client.home.presets import Presets
from gateway_client.rules.choice import Choice
from gateway_client.wire.remote import Remote
from tests.support import TOKEN, hermes_in, serving, until
from tui.app import DialApp
from tui.screens.chat.screen import ChatScreen
from tui.screens.dialogs import Question
from tui.screens.routing.default_model import DefaultModelScreen
from tui.screens.routing.table import RoutingScreen
from tui.state.launch import Launch
from tui.state.workspace import Workspace

SMALL = {"provider": "cirrus", "model": "qwen3:8b"}
BUSY = {
    ("auxiliary", "compression"): {**SMALL, "reasoning_effort": "minimal"},
    ("auxiliary", "approval"): {"provider": "borealis", "model": "qwen/qwen3-coder"},
    ("auxiliary", "background_review"): {"reasoning_effort": "high"},
    ("delegation",): {"reasoning_effort": "low"},
    ("fallback_providers",): [{"provider": "borealis", "model": "minimax/minimax-m2.5", "api_key": "own-key"}, SMALL],
}


class User:
    def __init__(self, pilot, sandbox):
        self.pilot, self.app, self.file = pilot, pilot.app, sandbox.home.config
        self.before = self.file.read_bytes()

    async def keys(self, *keys):
        """A name in angle brackets is a key; anything else is typed."""
        for key in keys:
            self.app.post_message(events.Key(key[1:-1], None) if key.startswith("<") else events.Paste(key))
            await self.pilot.pause(0)
            await until(lambda: not self.app._holding)
        await self.pilot.pause()

    async def sees(self, text):
        await until(lambda: text in self.screen)

    @property
    def screen(self):
        view = self.app.screen.view
        return "\n".join(view.render_line(y).text for y in range(view.size.height))

    @property
    def row(self):
        return " ".join(next(line for line in self.screen.splitlines() if "▸" in line).strip("│┃▸ ").split())

    @property
    def config(self):
        return yaml.safe_load(self.file.read_bytes())

    @property
    def unchanged(self):
        return self.file.read_bytes() == self.before


@pytest.fixture
def start(sandbox):
    """The picker lists the file's providers; only the tests that need a gateway's answer wait for one."""

    @contextlib.asynccontextmanager
    async def start(changes={}, first=RoutingScreen, size=(100, 36), generation="0.22"):  # noqa: B006
        workspace = Workspace(sandbox.home, sandbox.cwd, sandbox.env, hermes=hermes_in(sandbox, generation))
        workspace.call = no_more_providers
        await workspace.settings.write(changes)
        await workspace.settings.abilities()
        await workspace.reload()
        async with DialApp(workspace, first).run_test(size=size) as pilot:
            await pilot.app.workers.wait_for_complete()
            yield User(pilot, sandbox)
        await workspace.close()

    return start


async def no_more_providers(method, **params):
    return {"providers": []}


async def test_the_table_shows_what_is_in_force_and_why(start, picture):
    async with start(BUSY) as user:
        assert user.row == "Main model atlas · atlas-large medium global"
        assert "session pin: unset › model override: unset › global default: medium › provider default" in user.screen
        picture(user.app, "table")
        await user.keys("background_review")
        assert user.row == "Background review ! auto → atlas · atlas-large medium high ignored"
        await user.keys("<escape>")
        picture(user.app, "ignored-effort")
        await user.keys("<end>", *["<up>"] * 10)
        assert "In force for atlas · atlas-deep" in user.screen
        picture(user.app, "table-end")
        assert user.unchanged


async def test_a_small_terminal_keeps_the_effort(start, picture):
    async with start(BUSY, size=(60, 16)) as user:
        await user.keys(*["<down>"] * 3)
        assert user.row == "Compression cirrus · qwen3:8b minimal"
        picture(user.app, "table-60x16")


async def test_pinning_a_task_takes_the_three_steps(start, picture):
    async with start() as user:
        await user.keys("compr", "<enter>")
        assert user.row.startswith("auto")
        await user.keys("cirrus", "<enter>", "qwen", "<enter>")
        assert "Reasoning effort (step 3/3)" in user.screen
        assert "Provider default" in user.screen
        picture(user.app, "task-effort")
        await user.keys("min", "<enter>")
        assert user.config["auxiliary"]["compression"] == {**SMALL, "reasoning_effort": "minimal"}
        assert user.row == "Compression cirrus · qwen3:8b minimal task"

        await user.keys("<ctrl+t>", "provider", "<enter>")
        assert user.config["auxiliary"]["compression"] == SMALL
        await user.keys("<ctrl+d>")
        assert user.unchanged


@pytest.mark.parametrize(
    ("row", "steps"), [("main", 3), ("compression", 3), ("vision", 2), ("delegation", 2), ("fallback.2", 2)]
)
async def test_enter_on_every_step_changes_nothing(start, row, steps):
    async with start(BUSY) as user:
        await user.keys(row, *["<enter>"] * (1 + steps))
        assert "Nothing to change" in user.screen
        assert user.unchanged


async def test_the_effort_step_fits_the_row(start):
    async with start(BUSY) as user:
        await user.keys("memory_query", "<enter>", "cirrus", "<enter>", "qwen", "<enter>")
        assert user.config["auxiliary"]["memory_query_rewrite"] == SMALL
        await user.keys("<ctrl+u>", "deleg", "<ctrl+t>", "inherit", "<enter>")
        assert "delegation" not in user.config
        await user.keys("<ctrl+u>", "compr", "<enter>", "atlas-plain", "<enter>")
        assert user.config["auxiliary"]["compression"] == {"provider": "atlas", "model": "atlas-plain"}


async def test_a_tasks_other_settings(start, picture):
    async with start() as user:
        await user.keys("titles", "<ctrl+e>", "timeout", "<enter>", "<ctrl+u>", "soon", "<enter>")
        assert "give a number of seconds" in user.screen
        await user.keys("<ctrl+u>", "45", "<enter>", "<ctrl+u>", "api_key", "<enter>", "hunter2hunter2")
        assert "hunter2" not in user.screen
        await user.keys("<enter>", "<enter>", "<enter>", "<ctrl+u>", "prefer", "<enter>", "<ctrl+u>")
        assert "hunter2" not in user.screen
        saved = {"enabled": False, "timeout": 45, "api_key": "hunter2hunter2", "prefer_fast_model": True}
        assert user.config["auxiliary"]["title_generation"] == saved
        picture(user.app, "task-settings")


async def test_an_older_hermes_is_offered_only_what_it_has(start):
    async with start(generation="0.19") as user:
        await user.keys("free_only")
        assert "Nothing matches" in user.screen
        await user.keys("<ctrl+u>", "titles", "<ctrl+e>")
        assert "language" in user.screen
        assert "prefer_fast_model" not in user.screen


async def test_fallbacks_move_with_their_keys(start):
    async with start(BUSY) as user:
        first, second = BUSY["fallback_providers",]
        await user.keys("fallback", "<shift+down>")
        assert user.config["fallback_providers"] == [second, first]
        assert user.row.startswith("Fallback 2 borealis")
        await user.keys("<ctrl+d>", "<ctrl+u>", "add a fall", "<enter>", "atlas-mini", "<enter>")
        assert user.config["fallback_providers"] == [second, {"provider": "atlas", "model": "atlas-mini"}]


async def test_moa_slots_are_edited_added_and_removed(start):
    async with start() as user:
        await user.keys("default.aggregator", "<enter>", "qwen3:8b", "<enter>", "high", "<enter>")
        await user.keys("<ctrl+u>", "add a ref", "<enter>", "qwen3:8b", "<enter>", "low", "<enter>")
        await user.keys("<ctrl+u>", "reference.1", "<ctrl+d>", "<ctrl+d>", "<ctrl+d>")
        assert "A preset needs one reference" in user.screen
        assert user.config["moa"]["presets"]["default"] == {
            "aggregator": {**SMALL, "reasoning_effort": "high"},
            "reference_models": [{**SMALL, "reasoning_effort": "low"}],
        }


async def test_overrides_are_added_changed_and_removed(start):
    async with start() as user:
        await user.keys("add an over", "<enter>", "sonnet", "<enter>", "low", "<enter>")
        await user.keys("<ctrl+u>", "sonnet", "<enter>", "xh", "<enter>")
        assert user.config["agent"]["reasoning_overrides"]["anthropic/claude-sonnet-4.5"] == "xhigh"
        assert "In force for borealis · anthropic/claude-sonnet-4.5" in user.screen
        await user.keys("<ctrl+d>")
        assert user.unchanged


async def test_declaring_reasoning_brings_the_effort_step_back(start):
    async with start() as user:
        await user.keys("declare", "<enter>", "atlas-plain", "<enter>", "<enter>")
        await user.keys("context", "<enter>", "128k", "<enter>", "<ctrl+c>")
        assert user.config["model_overrides"]["atlas"]["atlas-plain"] == {
            "supports_reasoning": True,
            "context_window": 128_000,
        }
        await user.keys("<ctrl+u>", "vision", "<enter>", "atlas-plain", "<enter>")
        assert "Reasoning effort (step 3/3)" in user.screen


async def test_reset_shows_the_diff_first_and_can_be_undone(start, picture):
    async with start(BUSY) as user:
        await user.keys("reset", "<enter>")
        assert "-    reasoning_effort: minimal" in user.screen
        picture(user.app, "reset-diff")
        await user.keys("<escape>")
        assert user.unchanged
        await user.keys("<enter>", "<enter>")
        assert user.config["auxiliary"] == {"title_generation": {"enabled": False}}
        await user.keys("<ctrl+u>", "undo", "<enter>")
        assert user.unchanged


async def test_presets_are_saved_applied_and_deleted(start, sandbox, picture):
    async with start(BUSY) as user:
        before = user.config
        await user.keys("<ctrl+s>", "save", "<enter>", "Work", "<enter>", "<ctrl+u>")
        picture(user.app, "presets")
        await user.keys("starter", "<enter>", "<enter>")
        assert user.config["auxiliary"]["title_generation"]["reasoning_effort"] == "none"
        await user.keys("<ctrl+s>", "work", "<enter>", "<enter>")
        assert user.config == before
        await user.keys("<ctrl+s>", "work", "<ctrl+d>", "<up>", "<enter>")
        assert list(Presets(sandbox.home).all()) == ["starter"]


async def test_a_route_is_tested_before_it_is_saved(start, sandbox):
    sandbox.provider.script = lambda _: Reply("bad key", status=401)
    async with start() as user:
        await user.keys("approval", "<ctrl+y>", "qwen3:8b", "<enter>", "<enter>")
        await until(lambda: isinstance(user.app.screen, Question))
        await user.sees("401")
        assert "qwen3:8b" in [request.model for request in sandbox.provider.requests]
        await user.keys("<enter>")
        assert user.unchanged
        await user.keys("<ctrl+r>")
        await user.sees("✗")
        await user.app.open(RoutingScreen("mcp"))
        await user.keys("<ctrl+r>", "<escape>")  # a test outlives its screen
        await user.app.workers.wait_for_complete()
        assert "mcp" in last_outcomes(sandbox.home, user.app.screen.routing.lanes)


async def test_a_refused_save_shows_the_snippet(start, sandbox, picture):
    async with start() as user:
        (sandbox.home.path / ".managed").touch()
        await user.keys("vision", "<ctrl+t>", "low", "<enter>")
        assert "reasoning_effort: low" in user.screen
        await user.keys("<escape>")
        assert "read-only" in user.screen
        assert user.unchanged


async def test_a_broken_file_is_named_and_not_taken_for_empty(start, sandbox):
    async with start() as user:
        sandbox.home.config.write_text("model: [oops\n")
        await user.sees("line 2")
        await user.keys("<enter>")
        assert "Main model" not in user.screen
        sandbox.home.config.write_bytes(user.before)
        await user.sees("Main model")


async def test_from_the_chat_a_pin_is_shown_and_cleared_and_a_preset_reaches_the_provider(sandbox, hermes):
    workspace = Workspace(sandbox.home, sandbox.cwd, sandbox.env, hermes=hermes)
    launch = Launch(Choice("cirrus", "qwen3:8b", "xhigh"))
    Presets(sandbox.home).save(
        "dear", {"main": {"route": {"provider": "borealis", "model": "qwen/qwen3-coder"}, "effort": "high"}}
    )
    async with DialApp(workspace, lambda: ChatScreen(workspace, launch)).run_test(size=(100, 30)) as pilot:
        user = User(pilot, sandbox)
        await until(lambda: workspace.session and workspace.session.dial.route.model)
        await user.keys("<f3>")
        await user.sees("session pin: xhigh")
        assert user.row == "Main model session → cirrus · qwen3:8b xhigh session"
        await user.keys("<ctrl+d>")
        await until(lambda: user.row == "Main model atlas · atlas-large medium global")
        assert user.unchanged
        await user.keys("<escape>", "/preset dear", "<enter>")
        await until(lambda: isinstance(user.app.screen, Question))
        await user.keys("<enter>", "hello", "<enter>")
        (request,) = await until(lambda: sandbox.provider.turns)
    await workspace.close()
    assert (request.provider, request.model, request.effort) == ("borealis", "qwen/qwen3-coder", "high")


async def test_a_remote_that_would_erase_comments_asks_first(sandbox):
    with serving(sandbox, "0.19") as url:
        workspace = Workspace(remote_home(url), sandbox.cwd, sandbox.env, remote=Remote(url, TOKEN, loopback=True))
        workspace.call = no_more_providers
        async with DialApp(workspace, RoutingScreen).run_test(size=(100, 30)) as pilot:
            user = User(pilot, sandbox)
            await user.sees("Web extract")
            await user.keys("vision", "<ctrl+t>", "low", "<enter>")
            assert "erases every comment" in user.screen
            assert user.unchanged
            await user.keys("<up>", "<enter>")
            assert user.row == "Vision auto → atlas · atlas-large low task"
            assert user.config["auxiliary"]["vision"] == {"reasoning_effort": "low"}


async def test_the_model_command_saves_the_default_and_ends(start, picture):
    said = []
    async with start(first=lambda: DefaultModelScreen(said.append)) as user:
        await until(lambda: "loading" not in user.screen)
        assert "Reasoning effort for the current model…" in user.screen
        assert "[global]" in user.screen
        await user.keys("<up>")
        picture(user.app, "default-model")
        await user.keys("<enter>")
        assert isinstance(user.app.screen, RoutingScreen)
        await user.keys("<escape>", "cirrus", "<enter>", "qwen", "<enter>", "low")
        await user.pilot.press("enter")
        await until(lambda: said)
    assert said == ["Saved. Main model: cirrus · qwen3:8b (config.yaml), effort low · global default"]
    assert user.config["model"] == {"default": "qwen3:8b", "provider": "cirrus"}


async def test_a_default_effort_that_an_override_would_hide_is_not_saved_blindly(start):
    async with start({("model", "default"): "atlas-deep"}) as user:
        await user.keys("<ctrl+t>", "low", "<enter>")
        assert "would still run on high" in user.screen
        assert user.unchanged
        await user.keys("<down>", "<enter>")
        agent = user.config["agent"]
        assert (agent["reasoning_effort"], agent["reasoning_overrides"]) == ("medium", {"atlas-deep": "low"})
