"""The chat by its keys, on real Hermes. The pictures are taken on one generation; the main job runs on both."""

import sys
import threading

import pytest

from gateway_client.demo.provider import Reply, echo
from gateway_client.errors import UsageError
from gateway_client.home.install import Hermes
from gateway_client.session.turns import Turns
from tests.chat_app import chatting
from tests.support import until
from tests.talk import START
from tui.commands.table import COMMANDS, rebind
from tui.screens.chat import questions
from tui.state.history import History
from tui.state.saved import Favourite, Saved

MINIMAX = ("borealis", "minimax/minimax-m2.5")


@pytest.fixture(autouse=True)
def _stopped_clock(monkeypatch):
    monkeypatch.setattr(Turns, "seconds", 0.8)


async def test_the_main_job(sandbox, generation, picture):
    before = sandbox.home.config.read_bytes()
    Saved(sandbox.home).add(Favourite("cirrus", "qwen3:8b", "low"))
    async with chatting(sandbox, generation) as user:
        await user.ready()
        user.type("one\ntwo")
        await user.press("left", "ctrl+o", *"minimax", "enter")
        await user.sees("Reasoning effort (step 3/3)")
        await user.press("h", "enter")
        await user.sees("Switched to borealis · minimax/minimax-m2.5 · effort high · session")
        assert (user.screen.composer.text, user.screen.composer.cursor, user.provider.turns) == ("one\ntwo", 6, [])
        await user.press("ctrl+u")
        assert await user.ask("Which model are you?") == (*MINIMAX, "high")

        await user.enter("/model cirrus/llama3.3:70b —reasoning low —once")
        assert await user.ask("And now?") == ("cirrus", "llama3.3:70b", "low")
        await user.sees("borealis · minimax/minimax-m2.5 · session │ effort high · session")
        picture(user.app, "chat")

        await user.press("shift+tab")
        assert await user.ask() == (*MINIMAX, "xhigh")
        await user.press("f2")
        assert await user.ask() == START
        await user.enter("/model -")
        assert await user.ask() == (*MINIMAX, "xhigh")
        await user.press("alt+1")
        assert await user.ask() == ("cirrus", "qwen3:8b", "low")
        await user.press("ctrl+t", *"none", "enter")
        assert await user.ask() == ("cirrus", "qwen3:8b", "none")
        await user.press("ctrl+o", "enter", "enter", "enter")
        await user.sees("Still on cirrus · qwen3:8b · effort none")
        await user.enter("/new")
        assert await user.ask() == START
    assert sandbox.home.config.read_bytes() == before


async def test_the_effort_pill_and_bad_input(sandbox, picture):
    config = sandbox.home.config
    config.write_text(config.read_text().replace("reasoning_effort: medium", "reasoning_effort: ultra"))
    async with chatting(sandbox, "0.22", size=(60, 16)) as user:
        await user.ready()
        pill = user.screen.status.pills[1]
        assert (pill.text, pill.note, pill.tone) == ("effort ultra", "global default, sent as max", "warning")
        for line, answer in {
            "/use 3": "/use takes the number of a favourite",
            "/reasoning off": "Use /reasoning none",
            "/voice on": "/voice does not work in hermes-dial",
            "/nonsense": "There is no command /nonsense",
            "/model atlas-mini --reasoning turbo": "/model --reasoning takes none, minimal, low, medium, high, xhigh,",
        }.items():
            await user.enter(line)
            await until(lambda answer=answer: user.notices and user.notices[-1].startswith(answer))
        picture(user.app, "small")
        assert await user.ask("/etc/hosts is a file") == ("atlas", "atlas-large", "max")

        await user.enter("/model atlas-plain")
        await user.sees("Switched to atlas · atlas-plain · no reasoning")
        await user.ready()
        assert not [pill for pill in user.screen.status.pills if "effort" in pill.text]
        await user.pilot.click(user.screen.status, offset=(4, 0))
        await user.sees("step 1/3")


async def test_queue_pending_pick_and_interrupt(sandbox, picture):
    hold = threading.Event()
    sandbox.provider.script = lambda _: Reply("I will start with the **parser**, then the tests. ", hold=hold)
    async with chatting(sandbox, "0.19") as user:
        await user.enter("Tidy up the project")
        await user.sees("then the tests")
        for line in ("/model qwen3:8b --reasoning high", "Now the docs", "And the changelog"):
            await user.enter(line)
        await user.sees("pending: cirrus · qwen3:8b · effort high · session")
        await user.sees("queued: And the changelog")
        assert "atlas · atlas-large · default │ effort medium" in user.text
        user.screen.chat.session.turns.activity = ""  # Hermes picks its words at random
        await user.press("x")
        user.screen.chat.show_status()
        await user.pilot.pause()
        picture(user.app, "queue")

        await user.press("escape")
        await user.sees("interrupted")
        await user.ready()
        assert user.screen.composer.text == "Now the docs\n\nAnd the changelog\n\nx"
        sandbox.provider.script = echo
        assert await user.ask("") == ("cirrus", "qwen3:8b", "high")
        user.type("an unsent draft")
    assert History(sandbox.home).read()[-1] == "an unsent draft"


async def test_no_key_for_the_composer_approves_a_command(sandbox, generation, picture, monkeypatch):
    build, hold = sandbox.cwd / "build", threading.Event()
    build.mkdir()
    removal = Reply(tool=("terminal", {"command": "rm -rf build"}), hold=hold)
    sandbox.provider.script = lambda request: Reply("Done.") if request.after_tool else removal
    monkeypatch.setattr(questions, "PAUSE_SECONDS", 600)
    monkeypatch.setattr(questions, "GRACE_SECONDS", 600)
    async with chatting(sandbox, generation) as user:
        await user.enter("Clean up")
        await user.press("a")
        hold.set()
        await user.sees("It opens when you stop typing")
        monkeypatch.setattr(questions, "PAUSE_SECONDS", 0)
        await user.sees("Run this command?")
        await user.press("y", "1", "up", "enter")
        assert (user.screen.composer.text, "Run this command?" in user.text) == ("ay1", True)
        if generation == "0.19":
            picture(user.app, "approval")
        await user.press("escape", "ctrl+u")
        await user.ready()
        assert build.exists()

        monkeypatch.setattr(questions, "GRACE_SECONDS", 0)
        await user.enter("/new")
        await user.enter("Clean up")
        await user.sees("Run this command?")
        await user.press("down", "enter")
        await until(lambda: not build.exists())
        await user.ready()

        config = sandbox.home.config
        config.write_text(config.read_text().replace("mode: manual", "mode: manual\n  timeout: 1"))
        await user.enter("Again")
        await user.sees("The approval request has lapsed")


async def test_several_answers_and_own_words(sandbox, monkeypatch):
    asks = [{"question": "Which?", "choices": ["red", "green", "blue"], "multi_select": True}, {"question": "Why?"}]
    clarify = Reply(tool=("clarify", {"questions": asks}))
    sandbox.provider.script = lambda request: Reply("Good.") if request.after_tool else clarify
    monkeypatch.setattr(questions, "GRACE_SECONDS", 0)
    async with chatting(sandbox, "0.22") as user:
        await user.enter("Ask me")
        await user.sees("[ ] green")
        await user.press("down", "enter")
        await user.sees("[x] green")
        await user.press("down", "enter")
        await user.sees("[x] blue")
        await user.press("down", "enter")
        await user.sees("Why?")
        await user.enter("they are calm")
        await user.sees("Good.")
    result = sandbox.provider.turns[-1].texts("tool")[-1]
    assert '["green", "blue"]' in result
    assert "they are calm" in result


async def test_conversations_commands_and_completion(sandbox, picture):
    (sandbox.cwd / "notes.txt").write_text("The harbour is closed.")
    async with chatting(sandbox, "0.19") as user:
        await user.enter("/model qwen3:8b --reasoning low")
        await user.ask("Plan the harbour")
        await user.enter("/title Harbour plans")
        await user.sees("Title: Harbour plans")
        await user.enter("/new")
        await user.enter("/title Something else")
        await user.ask("More")
        await user.press("x", "ctrl+c", "up")
        assert user.screen.composer.text == "x"
        await user.press("ctrl+u")

        await user.press("ctrl+r")
        await user.sees("Something else")
        await user.press(*"harb", "enter")
        await user.sees("▌ Plan the harbour")
        assert await user.ask("Go on") == ("cirrus", "qwen3:8b", "low")
        await user.enter("/copy")
        assert "qwen3:8b" in user.app.clipboard
        await user.enter("/undo")
        await until(lambda: user.screen.composer.text == "Go on")

        await user.press(*" @not")
        await user.sees("notes.txt")
        await user.press("tab")
        await user.ask("")
        assert "The harbour is closed." in user.provider.turns[-1].texts("user")[-1]

        for line, answer in {
            "!echo $((6 * 7))": "42",
            "/status": "low · session",
            "/usage": "of them reasoning",
            "/yolo": "Yolo is on",
            "/yolo off": "Yolo is off",
            "/agents": "Nothing is running",
            "/stop": "Background commands stopped: 0",
            "/reload": "has read .env",
            "/save": "Saved to",
            "/background count": "It received model",
            "/v": "Hermes Agent",
        }.items():
            await user.enter("/new" if line.startswith("/back") else " ")
            await user.press("ctrl+u")
            await user.ready()
            await user.enter(line)
            await user.sees(answer)

        await user.enter("/new")
        await user.sees("pick a model")
        await user.ready()
        await user.press(*"/rea")
        await user.sees("/reasoning")
        await user.press(*"soning hi")
        assert [suggestion.text for suggestion in user.screen.composer.suggestions] == ["high", "hide"]
        await user.press(*"de", "enter")
        assert user.screen.transcript.reasoning == "hide"

        await user.press("f1")
        await user.sees("Pick provider, model and effort")
        picture(user.app, "help")
        await user.press(*"theme", "enter", *"dial-l", "enter")
        assert user.app.theme == "dial-light"


async def test_the_draft_survives_a_crash_in_the_picker(sandbox):
    async with chatting(sandbox, "0.19") as user:
        await user.ask()
        await user.press(*"draft", "ctrl+o", *"minimax", "enter")
        user.screen.chat.session.gateway.transport.process.popen.kill()
        await user.press("h", "enter")
        assert await user.ask("") == (*MINIMAX, "high")
        assert "draft" in user.provider.turns[-1].texts("user")[-1]
        assert "Reconnected." in user.notices


async def test_a_gateway_that_cannot_start(sandbox, picture):
    broken = Hermes((sys.executable, "-c", "import tui_gatewax"), sandbox.env, sandbox.home)
    async with chatting(sandbox, "0.19", hermes=broken, size=(80, 16)) as user:
        await user.sees("'tui_gatewax'")
        await user.sees("offline")
        picture(user.app, "offline")
        await user.enter("hello")
        await until(lambda: user.screen.composer.text == "hello")


async def test_keys_can_be_rebound(sandbox):
    keys = sandbox.root / "keys.toml"
    keys.write_text('\ufeffmodel = "F9, ctrl+n"\r\n')
    try:
        async with chatting(sandbox, "0.19", keys_file=keys) as user:
            assert "F9" in user.text
            await user.press("ctrl+o")
            assert "step 1/3" not in user.text
            await user.press("f9")
            await user.sees("step 1/3")
    finally:
        rebind({})
    for text, reason in {
        'modle = "f9"': "no command 'modle'",
        'model = "m"': "type nothing",
        "model = f9": "line 1",
    }.items():
        keys.write_text(text)
        with pytest.raises(UsageError, match=reason):
            async with chatting(sandbox, "0.19", keys_file=keys):
                pass


def test_no_two_commands_share_a_name_or_a_key():
    names = [command.id for command in COMMANDS] + [f"/{name}" for c in COMMANDS for name in c.slash.split()]
    keys = [(command.place, key) for command in COMMANDS for key in command.keys.split(",") if key]
    assert (len(names), len(keys)) == (len(set(names)), len(set(keys)))
