"""The installed command in a real terminal: the order of keys, and every way out."""

import os
import re
import shlex
import signal
import subprocess
import termios
import time

import psutil
import pytest

from benchmarks.terminal import Terminal
from gateway_client.demo.provider import Reply
from tests.support import DIAL, environment


def start(sandbox, *arguments, generation="0.19", size=(100, 30), **env):
    return Terminal([DIAL, *arguments], environment(sandbox, generation) | env, sandbox.cwd, size)


def wait_for(term, condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, term.text
        term.pause(0.02)


def assert_clean_exit(term, leave, status):
    children = term.processes()
    leave()
    wait_for(term, lambda: term.process.poll() is not None)
    term.pause(0.1)
    assert term.process.returncode == status
    assert not [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
    assert termios.tcgetattr(term._fd)[3] & termios.ICANON
    assert not term.raw_mode
    for on, off in ((b"[?1049h", b"[?1049l"), (b"[?25l", b"[?25h"), (b"[?1000h", b"[?1000l"), (b"[?2004h", b"[?2004l")):
        assert term.raw.rfind(off) > term.raw.rfind(on) >= 0
    assert b"Traceback" not in term.raw


def test_one_burst_before_the_first_frame_lands_in_order(sandbox, generation):
    for name in ("json.py", "yaml.py", "tui.py", "widgets.py", "hermes_bootstrap.py", "tui_gateway/__init__.py"):
        (sandbox.cwd / name).parent.mkdir(exist_ok=True)
        (sandbox.cwd / name).write_text(f"open({str(sandbox.root / 'shadowed')!r}, 'w')")
    with start(sandbox, generation=generation) as term:
        while not term.raw_mode:
            time.sleep(0.001)
        term.send("abc\x7fd\x0fminimax\rh\r\x1b[200~ [/b] pasted\x1b[201~\r/version\r!pwd\rnext")
        term.wait("received model")
        term.wait("● ready")
        (request,) = sandbox.provider.turns
        assert (request.provider, request.model, request.effort) == ("borealis", "minimax/minimax-m2.5", "high")
        assert "abd [/b] pasted" in request.texts("user")[-1]
        term.wait("› next")
        term.wait("Hermes Agent")
        term.wait(re.escape(str(sandbox.cwd)))
        assert not (sandbox.root / "shadowed").exists()
        assert_clean_exit(term, lambda: term.send("\x11"), 0)
        assert b"hermes-dial -r 2" in term.raw


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_signals(sandbox, number):
    with start(sandbox) as term:
        term.wait("● ready" if number == signal.SIGTERM else "starting")
        term.send("x")
        term.wait("› x")
        assert_clean_exit(term, lambda: term.process.send_signal(number), 128 + number)


def test_the_gateway_follows_when_we_are_killed(sandbox):
    with start(sandbox) as term:
        term.wait("● ready")
        children = term.processes()
        term.process.kill()
        wait_for(term, lambda: all(not c.is_running() or c.status() == psutil.STATUS_ZOMBIE for c in children))
        assert len(children) > 1


def test_alt_keys_suspending_the_editor_escapes_and_a_tiny_window(sandbox):
    sandbox.provider.script = lambda _: Reply("\x1b]0;owned\x07\x1b[2J[bold]plain[/oops] the end")
    editor = sandbox.root / "editor"
    editor.write_text('#!/bin/sh\nstty -a | grep -q -- -icanon || echo " and more" >> "$1"\n')
    editor.chmod(0o755)
    env = environment(sandbox, "0.19") | {"EDITOR": str(editor), "PS1": "shell> "}
    with Terminal(["bash", "--norc", "-i"], env, sandbox.cwd, (100, 30)) as term:
        term.wait("shell>")
        term.send(f"{shlex.quote(DIAL)}\r")
        term.wait("● ready")
        term.send("\x0fqwen3:8b\rlow\x06\x03\x1b1")  # star it, close the picker, Alt+1
        term.wait("Switched to cirrus · qwen3:8b · effort low")
        term.send("draft\x1a")
        term.wait("Stopped")
        term.send("fg\r")
        term.wait("› draft")
        term.send("\x07")
        term.wait("› draft and more")
        os.write(term._fd, b"\xff\r")
        term.wait(r"\[bold\]plain\[/oops\] the end")
        assert b"owned" not in term.raw

        term.resize(20, 5)
        term.send("\x0f")
        term.wait("Provider")
        term.send("\x1b")
        term.wait("Provider", gone=True)
        term.resize(100, 30)
        term.wait("● ready")
        term.send("\x03\x03")
        term.wait("Resume this conversation")


def test_the_demo_needs_nothing_and_touches_nothing(tmp_path):
    home, temporary = tmp_path / "home", tmp_path / "tmp"
    (home / ".hermes").mkdir(parents=True)
    (home / ".hermes" / "config.yaml").write_text("not: [yaml")
    temporary.mkdir()
    env = {"PATH": "/usr/bin:/bin", "HOME": str(home), "TMPDIR": str(temporary), "TERM": "xterm", "NO_COLOR": "1"}
    with Terminal([DIAL, "--demo", "--reasoning", "low"], env, home, (100, 30)) as term:
        term.wait("effort low · session")
        term.send("hello\r")
        term.wait("demo provider atlas. It received model atlas-large and effort low")
        term.wait(r"about \S*\$")
        term.wait("● ready")
        assert_clean_exit(term, lambda: term.send("\x04"), 0)
    assert [path.name for path in home.rglob("*")] == [".hermes", "config.yaml"]
    assert list(temporary.iterdir()) == []


def test_without_a_terminal(sandbox):
    run = subprocess.run(
        [DIAL], env=environment(sandbox, "0.19"), stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout) == (2, "")
    assert "needs a terminal" in run.stderr
