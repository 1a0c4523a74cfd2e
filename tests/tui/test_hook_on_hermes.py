"""The literal `hermes --tui` of each real generation, after `hermes-dial install`."""

import re
import shutil
import subprocess

from websockets.sync.client import connect

from benchmarks.terminal import Terminal
from tests.support import DIAL, environment, hermes_bin

GIF = bytes.fromhex("47494638396101000100800000000000ffffff2c00000000010001000002024401003b")


def hook_environment(sandbox, generation):
    # 0.22 would download a Node of its own.
    return environment(sandbox, generation) | {"HERMES_NODE": shutil.which("node")}


def dial(env, *arguments):
    return subprocess.run([DIAL, *arguments], env=env, capture_output=True, text=True, check=True).stdout


def command_lines(term):
    return [" ".join(process.as_dict(["cmdline"])["cmdline"] or ()) for process in term.processes()]


def test_flags_profile_folder_exit_summary_and_resume(sandbox, generation):
    env, hermes = hook_environment(sandbox, generation), str(hermes_bin(generation) / "hermes")
    profile = sandbox.home.path / "profiles" / "work"
    shutil.copytree(sandbox.home.path, sandbox.root / "copy")
    profile.parent.mkdir()
    (sandbox.root / "copy").rename(profile)
    config = sandbox.home.config.read_text().replace("effort: medium", "effort: low")
    (profile / "config.yaml").write_text(config)
    (sandbox.cwd / "dot.gif").write_bytes(GIF)
    (profile / ".env").write_text("HERMES_TUI_DIR=/the/users/own\n")
    (sandbox.cwd / "tui.py").write_text("raise SystemExit('shadowed')")
    assert str(profile / ".env") in dial(env, "-p", "work", "install")

    flags = ["chat", "--tui", "-m", "qwen3:8b", "--provider", "cirrus", "-q", "first question"]
    flags += ["--image", "dot.gif", "--toolsets", "file"]
    with Terminal([hermes, "-p", "work", *flags], env, sandbox.cwd) as term:
        term.wait("It received model")
        term.wait("● ready")
        turn = sandbox.provider.turns[-1]
        assert (turn.provider, turn.model, turn.effort) == ("cirrus", "qwen3:8b", "low")
        assert "first question" in turn.texts("user")[-1]
        assert "attached an image" in turn.texts("user")[-1]
        tools = [tool["function"]["name"] for tool in turn.body["tools"]]
        assert "read_file" in tools and "terminal" not in tools
        assert str(sandbox.cwd) in str(turn.body["messages"][0])
        term.type("<ctrl+q>")
        assert term.process.wait(60) == 0
        term.wait(r"--resume \d")
        session = re.findall(r"--resume (\d\w+)", term.raw.decode())[-1]
        assert not term.raw_mode

    for flags in (["--resume", session], ["-c"]):
        with Terminal([hermes, "-p", "work", "--tui", *flags], env, sandbox.cwd) as term:
            term.wait("It received model qwen3:8b|No thanks")
            if "No thanks" in term.text:  # 0.22 asks about telemetry, once
                term.type("<enter>")
            term.wait("It received model qwen3:8b")

    dial(env, "-p", "work", "uninstall")
    assert (profile / ".env").read_text() == "HERMES_TUI_DIR=/the/users/own\n"


def test_the_default_profile_can_be_asked_for_while_another_is_active(sandbox):
    env = hook_environment(sandbox, "0.19")
    dial(env, "install")
    (sandbox.home.path / "profiles" / "empty").mkdir(parents=True)
    (sandbox.home.path / "active_profile").write_text("empty\n")
    with Terminal([str(hermes_bin("0.19") / "hermes"), "-p", "default", "--tui"], env, sandbox.cwd) as term:
        term.wait("atlas · atlas-large")


def test_uninstall_brings_ink_back(sandbox):
    env = hook_environment(sandbox, "0.19")
    dial(env, "install")
    assert "Removed" in dial(env, "uninstall")
    with Terminal([str(hermes_bin("0.19") / "hermes"), "--tui"], env, sandbox.cwd) as term:
        term.wait("Nous Research")
        assert any("tui_dist/entry.js" in line for line in command_lines(term))


def test_the_dashboards_chat_tab_still_works(sandbox, generation):
    """It gets Ink. The 0.22 build under test has none, so there it gets hermes-dial."""
    env = hook_environment(sandbox, generation) | {"HERMES_DASHBOARD_SESSION_TOKEN": "test-token"}
    dial(env, "install")
    with Terminal([str(hermes_bin(generation) / "hermes"), "serve", "--port", "0"], env, sandbox.cwd) as term:
        term.wait(r"READY port=\d+")
        port = re.search(r"READY port=(\d+)", term.text)[1]
        with connect(f"ws://127.0.0.1:{port}/api/pty?token=test-token", proxy=None, max_size=None) as tab:

            def read_until(text):
                seen = b""
                while text not in seen:
                    seen += tab.recv(60, decode=False)

            read_until(b"ready")
            tab.send("hello")
            read_until(b"hello")
            tab.send("\r")
            read_until(b"received")
            assert sandbox.provider.turns[-1].texts("user")[-1].startswith("hello")
            assert any("tui_dist/entry.js" in line for line in command_lines(term)) == (generation == "0.19")
