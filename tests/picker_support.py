"""A workspace for the picker's tests: real files, and a gateway that answers `model.options` as the test says."""

import asyncio
import contextlib
import json

from textual import events
from textual.screen import Screen

from gateway_client.home.install import Hermes
from gateway_client.home.models_dev import ModelsDev
from gateway_client.home.paths import Home
from gateway_client.rules.choice import Route
from gateway_client.rules.effort import resolve_effort
from tests.support import until
from tui.app import DialApp
from tui.screens.picker import open_picker
from tui.state.picker import Request
from tui.state.workspace import Workspace
from widgets.spans import plain

CONFIG = """\
model: {default: atlas-large, provider: atlas}
agent: {reasoning_effort: medium, reasoning_overrides: {atlas-deep: high}}
providers:
  atlas:
    name: Atlas
    base_url: http://atlas.invalid/v1
    models: [atlas-mini, atlas-large, atlas-deep, atlas-plain]
model_overrides: {atlas: {atlas-plain: {supports_reasoning: false}}}
"""
CURRENT = Route("atlas", "atlas-large")
OPUS = Route("openrouter", "anthropic/claude-opus-4.8")


def published(context, prices, levels="", *, vision=False, tools=True, status=None):
    options = [{"type": "effort", "values": levels.split()}] if levels else []
    return {
        "limit": {"context": context, "output": min(context // 4, 128_000)},
        "cost": dict(zip(("input", "output"), prices, strict=False)),
        "reasoning": bool(levels),
        "reasoning_options": options,
        "modalities": {"input": ["text", "image"] if vision else ["text"]},
        "tool_call": tools,
        "status": status,
    }


OPENROUTER = {
    OPUS.model: published(1_000_000, (5, 25), "none low medium high xhigh max", vision=True),
    "anthropic/claude-opus-4.8-fast": published(1_000_000, (10, 50), "none low medium high xhigh max", vision=True),
    "anthropic/claude-sonnet-4.5": published(1_000_000, (3, 15), "none low medium high", vision=True),
    "openai/gpt-5.4": published(1_050_000, (2.5, 15), "none low medium high xhigh", vision=True),
    "openai/gpt-5-mini": published(400_000, (0.25, 2), "minimal low medium high", vision=True),
    "openai/gpt-4-turbo": published(128_000, (10, 30), status="deprecated"),
    "deepseek/deepseek-v4-pro": published(1_048_576, (0.44, 0.87), "high max"),
    "minimax/minimax-m2.5": published(204_800, (0.15, 0.9), "low medium high"),
    "qwen/qwen3-coder:free": published(262_144, (0, 0)),
    "acme/tiny-chat": published(32_768, (0.02, 0.05), tools=False),
    "acme/brand-new": None,
}


def row(slug, name, models=(), **fields):
    """A provider as `model.options` gives it."""
    return {"slug": slug, "name": name, "models": list(models), "authenticated": True, "capabilities": {}, **fields}


def unconnected(slug, name, key_env="", auth_type="api_key"):
    return row(slug, name, authenticated=False, key_env=key_env, auth_type=auth_type)


def usual_rows():
    abilities = {model: {"reasoning": not entry or entry["reasoning"]} for model, entry in OPENROUTER.items()}
    abilities["openai/gpt-5.4"]["fast"] = True
    abilities["openai/gpt-5-mini"]["can_disable_reasoning"] = False
    return [
        unconnected("nous", "Nous Portal", auth_type="oauth_device_code"),
        row("openrouter", "OpenRouter", OPENROUTER, capabilities=abilities),
        unconnected("anthropic", "Anthropic", "ANTHROPIC_API_KEY"),
        unconnected("deepseek", "DeepSeek", "DEEPSEEK_API_KEY"),
        unconnected("minimax", "MiniMax", "MINIMAX_API_KEY"),
        unconnected("custom", "Custom endpoint"),
    ]


class ScriptedWorkspace(Workspace):
    """Its gateway gives `rows`, or raises `failure`, once `gate` is open."""

    def __init__(self, root, config=CONFIG, rows=None, env=None):
        home = Home(root / "hermes", root / "data", root / "cache")
        home.path.mkdir(exist_ok=True)
        home.config.write_text(config)
        models = {model: entry for model, entry in OPENROUTER.items() if entry}
        (home.path / "models_dev_cache.json").write_text(json.dumps({"openrouter": {"models": models}}))
        env = env or {"HERMES_DIAL_OFFLINE": "1"}
        super().__init__(home, root, env, hermes=Hermes((), env, home))
        self.rows = usual_rows() if rows is None else rows
        self.failure, self.calls, self.gate = None, [], asyncio.Event()
        self.gate.set()

    async def call(self, method, **params):
        self.calls.append((method, params))
        await self.gate.wait()
        if self.failure:
            raise self.failure
        if method == "model.save_key":
            next(row for row in self.rows if row["slug"] == params["slug"]).update(authenticated=True, models=["m1"])
        return {"providers": self.rows}


async def loaded(workspace):
    """`workspace`, once it knows everything that it can."""
    ModelsDev(workspace.home).follow_hermes()
    await workspace.reload()
    await workspace.models.refresh()
    return workspace


def request_for(workspace, **changes):
    return Request(route=CURRENT, effort=lambda route: resolve_effort(workspace.config, route.model))._replace(
        **changes
    )


class Backdrop(Screen):
    """Stands in for the chat, and keeps what is typed into it."""

    typed = ""

    def insert_text(self, text):
        self.typed += text


class Driver:
    """An open picker. `picks` are what it has handed over."""

    def __init__(self, app, pilot):
        self.app, self.pilot, self.picks = app, pilot, []

    @property
    def picker(self):
        return self.app.screen_stack[1].picker

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def cursor_row(self):
        return next(line for line in self.text.splitlines() if "▸" in line)

    async def open(self, request=None, **options):
        await open_picker(self.app, self.picks.append, request or request_for(self.app.workspace), **options)
        await self.pilot.pause()

    async def burst(self, *parts):
        """Keys as one read of the terminal would bring them. `<enter>` is a key; anything else is typed."""
        for part in parts:
            keys = [events.Key(part[1:-1], None)] if part.startswith("<") else [events.Key(c, c) for c in part]
            for key in keys:
                self.app.post_message(key)
        await self.pilot.pause()

    async def shows(self, text):
        with contextlib.suppress(AssertionError):
            await until(lambda: text in self.text and not self.app._holding)
        assert text in self.text, self.text


@contextlib.asynccontextmanager
async def picking(workspace, request=None, size=(100, 26), *, settled=True, **options):
    app = DialApp(workspace, Backdrop)
    async with app.run_test(size=size) as pilot:
        driver = Driver(app, pilot)
        await driver.open(request, **options)
        if settled:
            await until(lambda: workspace.models._explored and not app.workers)
            await pilot.pause()
        yield driver


def cells(listing):
    """Every line of a listing as plain text: a heading, or a row's cells."""
    entries = map(listing.entry, range(len(listing)))
    return [s.title if at is None else [plain(cell) for cell in s.row(s.items[at]).cells] for s, at in entries]
