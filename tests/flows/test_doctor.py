"""The doctor and spend screens, on a real Hermes."""

import contextlib
import re

import psutil
import pytest
from textual.screen import Screen

from gateway_client.demo.provider import Reply
from gateway_client.rules.doctor.probes import outcome_of
from tests.chat_app import chatting
from tests.clinic import TITLES, Clinic, publish_prices, record, usage
from tests.support import hermes_in, until
from tui.app import DialApp
from tui.screens.doctor import open_doctor
from tui.screens.spend import open_spend
from tui.state.workspace import Workspace


@pytest.fixture
def clinic(sandbox):
    return Clinic(sandbox, hermes_in(sandbox, "0.19"))


@contextlib.asynccontextmanager
async def opened(clinic, opener, size=(100, 26)):
    workspace = Workspace(clinic.home, clinic.sandbox.cwd, clinic.hermes.env, hermes=clinic.hermes)
    await workspace.reload()
    app = DialApp(workspace, Screen)
    async with app.run_test(size=size) as pilot:
        await opener(app)
        yield pilot
    await workspace.close()


def text(pilot):
    view = getattr(pilot.app.screen, "view", None)
    return "\n".join(view.render_line(y).text for y in range(view.size.height)) if view else ""


async def shows(pilot, words):
    await until(lambda: words in text(pilot))
    await pilot.pause()


def cursor_row(pilot):
    return next(line for line in text(pilot).splitlines() if "▸" in line)


async def test_a_finding_is_fixed_behind_its_diff(clinic, picture):
    clinic.pin("compression", "qwen3:8b", "ollama", base_url="http://localhost:11434")
    clinic.configure(agent={"reasoning_effort": "ultra"}, auxiliary={"approval": {"provider": "cirrus"}})
    record(clinic.home, [], [("s", None, 1, '{"title": "Fix the CI')])
    before = clinic.home.config.read_bytes()
    async with opened(clinic, open_doctor) as pilot:
        await shows(pilot, "3 faults, 1 piece of advice")
        await pilot.press("down")
        assert "localhost:11434" in cursor_row(pilot)
        picture(pilot.app, "findings")

        await pilot.press("enter")
        await shows(pilot, "+    provider: custom")
        picture(pilot.app, "fix")
        await pilot.press("escape")
        assert clinic.home.config.read_bytes() == before

        await pilot.press("ctrl+f")
        await shows(pilot, "Apply this change")
        await pilot.press("enter")
        await shows(pilot, "1 fault, 1 piece of advice")
        assert pilot.app.workspace.config["auxiliary"]["compression"]["base_url"] == "http://localhost:11434/v1"
    assert clinic.chats == []


async def test_the_live_test_asks_first_shows_progress_and_can_be_stopped(clinic, picture):
    clinic.pin("approval", "stuck")
    async with opened(clinic, open_doctor, (60, 16)) as pilot:
        await shows(pilot, "Nothing is wrong")
        picture(pilot.app, "healthy-small")
        await pilot.press("ctrl+r")
        await shows(pilot, "This sends one tiny request")
        assert clinic.chats == []

        await pilot.press("enter")
        await until(
            lambda: (count := re.search(r"Testing (\d+)/(\d+)", text(pilot))) and int(count[2]) - int(count[1]) == 1
        )
        assert re.search(r"approval +waiting", text(pilot))
        await pilot.press("escape")
        await shows(pilot, "The test was stopped")
        await until(lambda: not any("probe.py" in str(child.cmdline()) for child in psutil.Process().children()))


async def test_a_failed_route_leads_to_its_routing(clinic, picture, monkeypatch):
    def without_port_and_clock(*arguments):
        outcome = outcome_of(*arguments)
        return outcome._replace(seconds=0.42, endpoint=outcome.endpoint.replace(clinic.provider.origin, "http://demo"))

    monkeypatch.setattr("gateway_client.doctor.live.outcome_of", without_port_and_clock)
    clinic.pin("approval", "spent")
    clinic.provider.script = lambda r: (
        Reply("No credit left [/b]", status=402) if r.model == "spent" else Reply("A title")
    )
    async with opened(clinic, open_doctor) as pilot:
        await pilot.press("ctrl+r", "enter")  # without waiting for the first check
        await shows(pilot, "1 fault")
        assert "atlas-large answers in place of spent" in cursor_row(pilot)
        assert "out of quota (402), fell back to atlas-large" in text(pilot)
        assert "[/b]" in text(pilot)
        picture(pilot.app, "live")

        await pilot.press("enter", "enter")
        await shows(pilot, "Routing")
        assert "Approval" in cursor_row(pilot)


async def test_a_broken_config_is_named(clinic):
    clinic.home.config.write_text("toolsets: [web\n")
    async with opened(clinic, open_doctor, (160, 24)) as pilot:
        await shows(pilot, "config.yaml, line")
        await pilot.press("ctrl+r", "enter")
        await shows(pilot, "config.yaml, line")
        await pilot.press("ctrl+f", "enter", "escape")
        assert len(pilot.app.screen_stack) == 1


async def test_spend_leads_from_a_row_to_its_routing(clinic, picture):
    prices = {"atlas-large": (5, 25), "atlas-mini": (1, 5)}
    publish_prices(clinic.sandbox, atlas=prices, borealis={"minimax/minimax-m2.5": (0.3, 1.2)})
    rows = [
        usage("", "atlas-large", "atlas", calls=412, tokens=(2_100_000, 640_000), reasoning=420_000, cost=26.5),
        usage("compression", "atlas-large", "atlas", calls=31, tokens=(2_800_000, 90_000), reasoning=52_000),
        usage("approval", "atlas-large", "atlas", calls=260, tokens=(310_000, 75_000), reasoning=74_000),
        usage(TITLES, "qwen3:8b", "cirrus", calls=58, tokens=(21_000, 900), days_ago=3),
        usage("vision", "atlas-mini", "atlas", days_ago=90),
    ]
    record(clinic.home, rows)
    async with opened(clinic, open_spend) as pilot:
        await shows(pilot, "761 calls · ~$46.17+")
        await pilot.press("down")
        assert all(part in cursor_row(pilot) for part in ("compression", "58%", "~$16.25", "█"))
        assert "~$3.25 on atlas · atlas-mini" in text(pilot)
        picture(pilot.app, "spend")

        await pilot.press("tab")
        await shows(pilot, "vision")
        await pilot.resize_terminal(60, 16)
        await pilot.pause()
        assert "~$16.25" in cursor_row(pilot)
        await pilot.press("enter")
        await shows(pilot, "Routing")
        assert "Compression" in cursor_row(pilot)


async def test_spend_says_when_there_are_no_records(clinic):
    async with opened(clinic, open_spend) as pilot:
        await shows(pilot, "no usage yet")
        await pilot.press("enter", "escape")
        assert len(pilot.app.screen_stack) == 1


async def test_a_fallback_during_a_chat_leaves_a_mark_that_leads_to_the_doctor(clinic):
    clinic.pin(TITLES, "spent")
    async with chatting(clinic.sandbox, "0.19", size=(80, 24)) as user:
        await user.ready()
        await user.ask()
        await user.sees("! doctor")
        rows = user.text.splitlines()
        await user.pilot.click(offset=(rows[-1].index("! doctor"), len(rows) - 1))
        await user.sees("atlas-large answers in place of spent")
        await user.press("escape")
        await user.sees("● ready")
        assert "! doctor" not in user.text
