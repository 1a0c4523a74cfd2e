import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
import yaml

from gateway_client.errors import ConfigError
from gateway_client.home import config as module
from gateway_client.home.config import MAX_BYTES, UNDO_STEPS, ConfigFile
from gateway_client.home.paths import Home
from gateway_client.rules.tree import REMOVE
from tests.support import ROOT

TEXT = b"""\
# why: budget
model:
  default: m1  # everyday
  provider: alpha
  api_key: ${DEMO_KEY}
agent:
  reasoning_effort: off
"""
EFFORT = ("agent", "reasoning_effort")
NOBODY = 65534


@pytest.fixture
def home():
    with tempfile.TemporaryDirectory() as root:
        home = Home(Path(root, "hermes"), Path(root, "data"), Path(root, "cache"))
        home.path.mkdir()
        home.config.write_bytes(TEXT)
        yield home


@pytest.fixture
def file(home):
    return ConfigFile(home, {"HERMES_MANAGED_DIR": str(home.path / "admin")})


@contextlib.contextmanager
def bound_by_permissions(home):
    """Root ignores them, so root becomes somebody else for a while."""
    is_root = os.geteuid() == 0
    ConfigFile(home, {}).preview({})  # that somebody may not be able to read what is still to be imported
    if is_root:
        for path in (home.path.parent, *home.path.parent.rglob("*")):
            os.chown(path, NOBODY, 0)
        os.seteuid(NOBODY)
    try:
        yield
    finally:
        if is_root:
            os.seteuid(0)


def writer(home, code):
    """Another process, in which `file` is the same config file. With -B, a size limit cannot cut bytecode short."""
    prelude = (
        "import sys, pathlib; from gateway_client.home import config, paths\n"
        "file = config.ConfigFile(paths.Home(*map(pathlib.Path, sys.argv[1:])), {})\n"
    )
    return subprocess.Popen(
        [sys.executable, "-B", "-c", prelude + code, *home], cwd=ROOT, stderr=subprocess.PIPE, text=True
    )


def test_a_save_keeps_the_link_and_the_mode(home, file):
    real = home.path.parent / "dotfiles.yaml"
    home.config.rename(real)
    home.config.symlink_to(real)
    real.chmod(0o640)
    file.edit({EFFORT: "low"})
    assert home.config.is_symlink()
    assert real.read_bytes() == TEXT.replace(b"off", b"low")
    assert real.stat().st_mode & 0o777 == 0o640


def test_a_new_file_and_the_undo_copies_are_private(home, file):
    home.config.unlink()
    file.edit({EFFORT: "low"})
    assert home.config.read_text() == "agent:\n  reasoning_effort: low\n"
    assert {path.stat().st_mode & 0o077 for path in (home.config, home.data, *home.data.iterdir())} == {0}


def test_a_change_that_is_in_force_already_writes_nothing(home, file):
    before = home.config.stat()
    file.edit({("model", "default"): "m1", ("no", "such"): REMOVE})
    assert (home.config.stat().st_ino, home.config.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_variables_are_read_for_routes_and_levels_but_never_for_keys(home, file):
    home.dotenv.write_text("LEVEL=high\nDEMO_KEY=fake-123\n")
    home.config.write_bytes(text := TEXT.replace(b"off", b"${LEVEL}"))
    assert file.read()["agent"] == {"reasoning_effort": "high"}
    assert file.read()["model"]["api_key"] == "${DEMO_KEY}"
    file.edit({EFFORT: "high"})
    assert home.config.read_bytes() == text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + b"toolsets: [web\n", r"config\.yaml, line \d.*from line 8"),
        (TEXT.decode().encode("utf-16"), "line 1: not UTF-8"),
        (TEXT + b"# caf\xe9\n", "line 8: not UTF-8"),
        (b"#" * (MAX_BYTES + 1), "larger than"),
    ],
    ids=["syntax", "utf-16", "latin-1", "size"],
)
def test_a_file_that_cannot_be_read_is_not_taken_for_empty(home, file, content, message):
    home.config.write_bytes(content)
    with pytest.raises(ConfigError, match=message):
        file.edit({EFFORT: "low"})
    assert home.config.read_bytes() == content


def test_a_pipe_is_refused_without_waiting_on_it(home, file):
    home.config.unlink()
    os.mkfifo(home.config)
    with pytest.raises(ConfigError, match="not a regular file"):
        file.edit({EFFORT: "low"})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda home: home.config.chmod(0), "Cannot read .*Permission denied"),
        (lambda home: home.config.chmod(0o444), "the file is read-only"),
        (lambda home: home.path.chmod(0o555), r"permission denied.*\n\nagent:\n  reasoning_effort: low"),
        (lambda home: home.data.mkdir(0o555), "config undo"),
        (lambda home: (home.path / ".managed").touch(), "managed"),
        (lambda home: os.link(home.config, home.path / "twin"), "hard links"),
    ],
    ids=["unreadable", "read-only file", "read-only home", "no room for undo", "managed", "hard link"],
)
def test_a_save_that_is_not_allowed_or_not_safe_is_refused(home, file, spoil, message):
    spoil(home)
    with bound_by_permissions(home), pytest.raises(ConfigError, match=message):
        file.edit({EFFORT: "low"})
    home.config.chmod(0o600)
    assert home.config.read_bytes() == TEXT


def test_an_administrators_settings_win_and_cannot_be_changed(home, file):
    (home.path / "admin").mkdir()
    (home.path / "admin" / "config.yaml").write_text("agent: {reasoning_effort: minimal}\n")
    assert file.read()["agent"] == {"reasoning_effort": "minimal"}
    with pytest.raises(ConfigError, match=r"administrator sets agent\.reasoning_effort"):
        file.edit({EFFORT: "high"})
    file.edit({("model", "default"): "m2"})
    assert home.config.read_bytes() == TEXT.replace(b"m1", b"m2")


def test_a_write_that_runs_out_of_space_leaves_the_file_whole(home):
    code = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50)); file.edit({('a',): 1})"
    assert "was not changed: file too large" in writer(home, code).communicate()[1]
    assert home.config.read_bytes() == TEXT
    assert list(home.path.iterdir()) == [home.config]


@pytest.mark.parametrize("step", ["os.chown", "os.utime", "os.rename"])
def test_a_save_that_is_killed_leaves_the_old_file_and_the_next_save_works(home, file, step):
    killer = (
        f"import os; sys.addaudithook(lambda e, a: e == {step!r} and 'undo' not in str(a) and os.kill(os.getpid(), 9))"
    )
    process = writer(home, killer + "\nfile.edit({('a',): 1})")
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    assert home.config.read_bytes() == TEXT
    file.edit({("b",): 2})
    assert home.config.read_bytes() == TEXT + b"b: 2\n"
    assert list(home.path.iterdir()) == [home.config]


def test_a_reader_only_ever_sees_whole_files(home):
    process = writer(home, "for n in range(10**6): file.edit({('n',): n})")
    seen, deadline = set(), time.monotonic() + 60
    while len(seen) < 20 and time.monotonic() < deadline:
        seen.add(home.config.read_bytes())
    process.kill()
    process.communicate()
    assert len(seen) == 20
    assert all(text.startswith(TEXT) and text.endswith(b"\n") for text in (*seen, home.config.read_bytes()))


def test_two_writers_lose_nothing(home):
    processes = [writer(home, f"for n in range(25): file.edit({{('{name}', n): n}})") for name in "ab"]
    assert [process.communicate()[1] for process in processes] == ["", ""]
    saved = yaml.safe_load(home.config.read_bytes())
    assert saved["a"] == saved["b"] == {n: n for n in range(25)}


def test_what_another_program_writes_during_a_save_is_kept(home, file, monkeypatch):
    write_draft, others = module._write_like, [TEXT + b"theirs: 1\n"]

    def interrupted(*arguments):
        write_draft(*arguments)
        if others:
            home.config.write_bytes(others.pop())

    monkeypatch.setattr(module, "_write_like", interrupted)
    file.edit({EFFORT: "low"})
    assert home.config.read_bytes() == TEXT.replace(b"off", b"low") + b"theirs: 1\n"
    file.undo()
    assert home.config.read_bytes() == TEXT + b"theirs: 1\n"
    with pytest.raises(ConfigError, match="Nothing to undo"):
        file.undo()


def test_undo_restores_the_exact_bytes_step_by_step(home, file):
    home.config.write_bytes(b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n"))
    states = []
    for number in range(UNDO_STEPS + 1):
        states.append(home.config.read_bytes())
        file.edit({EFFORT: f"level{number}", ("model", "api_key"): REMOVE})
    for state in reversed(states[1:]):
        file.undo()
        assert home.config.read_bytes() == state
    with pytest.raises(ConfigError, match="Nothing to undo"):
        file.undo()


def test_undo_keeps_later_edits_by_others(home, file):
    file.edit({("auxiliary", "vision", "model"): "x", ("model", "api_key"): REMOVE})
    home.config.write_bytes(b"# theirs\n" + home.config.read_bytes().replace(b"off", b"max") + b"theirs: 1\n")
    assert file.undo().spared == []
    expected = b"# theirs\n" + TEXT.replace(b"off", b"max") + b"theirs: 1\n"
    assert home.config.read_bytes().replace(b'"', b"") == expected


def test_undo_does_not_pair_the_old_provider_with_someone_elses_model(home, file):
    file.edit({("model", "default"): "m2", ("model", "provider"): "beta", EFFORT: "low"})
    home.config.write_bytes(home.config.read_bytes().replace(b"m2", b"m3"))
    assert "Left model alone" in file.undo().summary
    assert (file.read()["model"]["provider"], file.read()["model"]["default"]) == ("beta", "m3")
    assert file.read()["agent"] == {"reasoning_effort": False}
