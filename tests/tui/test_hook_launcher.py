"""The launcher that Hermes runs with Node, with a shell script in the place of the app."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from gateway_client.home.paths import Home
from tui.hook.installer import Hook


@pytest.fixture
def launch(tmp_path):
    assert shutil.which("node"), "`hermes --tui` needs Node, and so do these tests"
    (tmp_path / "package.json").write_text('{"type": "module"}')  # as in the home folder of many a developer
    hook = Hook(Home(tmp_path / "home", tmp_path / "data", tmp_path / "cache"))

    def start(script, installed_with=(), **env):
        hook.install(dict(installed_with))
        python, settings = tmp_path / "python", hook.folder / "package.json"
        if script:
            python.write_text(f"#!/bin/sh\n{script}\n")
            python.chmod(0o700)
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"python": str(python)}))
        env |= {"PATH": os.environ["PATH"], "HERMES_CWD": str(tmp_path), "HERMES_PYTHON_SRC_ROOT": str(tmp_path)}
        command = ["node", "--expose-gc", hook.folder / "dist" / "entry.js"]
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    return start


def finished(process):
    return process.communicate(timeout=60)[0], process.returncode


def fake_ink(folder, name="ink"):
    folder.mkdir(parents=True)
    (folder / "entry.js").write_text(f"console.log('{name}', typeof gc)")


def test_the_app_starts_in_the_users_folder_and_its_status_is_passed_on(launch, tmp_path):
    assert finished(launch("pwd -P; exit 7")) == (f"{tmp_path.resolve()}\n", 7)


def test_a_signal_reaches_the_app_and_the_launcher_waits_for_it(launch):
    process = launch("trap 'echo stopping; exit 143' TERM; echo up; while :; do sleep 0.05; done")
    assert process.stdout.readline() == "up\n"
    process.send_signal(signal.SIGTERM)
    assert finished(process) == ("stopping\n", 143)


@pytest.mark.parametrize("variable", ["HERMES_TUI_DASHBOARD", "HERMES_DIAL_INK"])
@pytest.mark.parametrize("place", ["hermes_cli/tui_dist", "ui-tui/dist"])
def test_ink_takes_over_when_asked(launch, tmp_path, variable, place):
    fake_ink(tmp_path / place)
    assert finished(launch("echo ours", **{variable: "1"})) == ("ink function\n", 0)


def test_the_dashboard_gets_the_ui_that_it_had_before(launch, tmp_path):
    fake_ink(tmp_path / "ui-tui/dist")
    fake_ink(tmp_path / "nix/dist", "former")
    process = launch("echo ours", {"HERMES_TUI_DIR": str(tmp_path / "nix")}, HERMES_TUI_DASHBOARD="1")
    assert finished(process) == ("former function\n", 0)


def test_without_an_ink_the_dashboard_gets_the_app(launch):
    assert finished(launch("echo ours", HERMES_TUI_DASHBOARD="1")) == ("ours\n", 0)


def test_a_deleted_app_is_named_and_ink_opens_instead(launch, tmp_path):
    output, status = finished(launch(None))
    assert ("no longer at" in output, status) == (True, 1)
    fake_ink(tmp_path / "ui-tui/dist")
    output, status = finished(launch(None))
    assert ("no longer at" in output, "ink function" in output, status) == (True, True, 0)
