import contextlib
import importlib.util
import sqlite3
import subprocess
import sys

import pytest

from gateway_client.errors import HermesMissingError, StoreError, UsageError
from gateway_client.home.install import find_hermes
from gateway_client.home.paths import find_home
from gateway_client.home.store import Store
from tests.support import hermes_bin


def env_with(sandbox, *folders):
    return sandbox.env | {"PATH": ":".join([*map(str, folders), "/usr/bin", "/bin"])}


def runs_hermes(hermes, sandbox):
    script = sandbox.root / "where.py"
    script.write_text("import sys, hermes_cli; print(hermes_cli.__file__, sys.argv[1:])")
    output = subprocess.check_output(hermes.script(script, "x"), env=hermes.env, text=True)
    assert output.endswith("['x']\n")
    assert subprocess.check_output(hermes.module("base64"), input=b"a", env=hermes.env) == b"YQ==\n"
    return output


def test_the_order_of_search(sandbox):
    old, new = hermes_bin("0.19"), hermes_bin("0.22")
    found = [
        find_hermes(env, sandbox.home).python[0]
        for env in (
            env_with(sandbox, old) | {"HERMES_PYTHON": f"{new}/python"},
            env_with(sandbox, old),
            env_with(sandbox),
        )
    ]
    assert found == [f"{new}/python", f"{old}/python", sys.executable]


def test_a_wrapper_script_is_asked_once(sandbox, generation):
    wrapper = sandbox.root / "hermes-bin" / "hermes"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\necho >> {wrapper}.calls\nexec {hermes_bin(generation)}/hermes "$@"\n')
    wrapper.chmod(0o755)
    for _ in range(2):
        hermes = find_hermes(env_with(sandbox, wrapper.parent), sandbox.home)
    assert f"/{generation}/" in runs_hermes(hermes, sandbox)
    assert hermes.env["HERMES_HOME"] == str(sandbox.home.path)
    assert len(wrapper.with_suffix(".calls").read_text()) == 2


def test_a_launcher_that_prints_its_runtime(sandbox):
    launcher = sandbox.root / "hermes-bin" / "hermes"
    launcher.parent.mkdir()
    launcher.write_text(f'#!/bin/sh\nexec {hermes_bin("0.22")}/python -m hermes_cli._launchers "$@"\n')
    launcher.chmod(0o755)
    hermes = find_hermes(env_with(sandbox, launcher.parent), sandbox.home)
    assert "-c" in hermes.python
    assert "/0.22/" in runs_hermes(hermes, sandbox)


def test_no_hermes_at_all(sandbox, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(HermesMissingError, match=r"nousresearch.*\[hermes\]"):
        find_hermes(env_with(sandbox), sandbox.home)


@pytest.mark.parametrize("file", ["config.yaml", "state.db"])
def test_our_own_hermes_does_not_open_a_newer_home(sandbox, file):
    if file == "config.yaml":
        sandbox.home.config.write_text("\ufeff_config_version: 50\r\n")
    else:
        with contextlib.closing(sqlite3.connect(sandbox.home.path / file)) as database:
            database.executescript("CREATE TABLE schema_version (version); INSERT INTO schema_version VALUES (31)")
    with pytest.raises(HermesMissingError, match="newer Hermes"):
        find_hermes(env_with(sandbox), sandbox.home)


def test_profiles(tmp_path):
    work, play, env = tmp_path / "profiles/work", tmp_path / "profiles/play", {"HERMES_HOME": str(tmp_path)}
    work.mkdir(parents=True)
    play.mkdir()
    assert find_home(env).path == tmp_path
    (tmp_path / "active_profile").write_text("work\r\n")
    assert [find_home(env, name).path for name in (None, "play", "default")] == [work, play, tmp_path]
    assert find_home({"HERMES_HOME": str(play)}).path == play
    assert find_home(env).data != find_home(env, "play").data
    for name in ("gone", "../profiles/work"):
        with pytest.raises(UsageError, match="no profile"):
            find_home(env, name)


def test_a_store_keeps_what_it_cannot_read(tmp_path):
    store = Store(tmp_path / "a.json")
    store.path.write_text("{broken")
    assert store.read() == {}
    assert store.update(lambda content: content.update(a=1)) == store.read() == {"a": 1}
    assert [path.read_text() for path in tmp_path.glob("a.json.damaged-*")] == ["{broken"]
    assert store.path.stat().st_mode & 0o777 == 0o600

    store.path.write_text('{"format": 2}')
    with pytest.raises(StoreError, match="newer"):
        store.update(dict.clear)
    assert store.path.read_text() == '{"format": 2}'
