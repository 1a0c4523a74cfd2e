"""`route`, `effort`, `routing` and `config`, as a script runs them."""

import json
import subprocess
import sys

import pytest
import yaml

from benchmarks.terminal import Terminal
from tests.support import DIAL, ROOT, environment


@pytest.fixture
def dial(sandbox):
    def dial(line, status=0):
        env = environment(sandbox, "0.22")
        run = subprocess.run([DIAL, *line.split()], env=env, input="", capture_output=True, text=True)
        assert run.returncode == status, run.stderr
        assert "demo-key" not in run.stdout + run.stderr
        return json.loads(run.stdout) if "--json" in line else run.stdout + run.stderr

    return dial


def test_route_pins_a_task_and_undo_takes_it_back(dial, sandbox):
    before = sandbox.home.config.read_bytes()
    said = dial("route compression --provider cirrus --model qwen3:8b --reasoning minimal --set timeout=400")
    assert said.endswith("Compression: cirrus · qwen3:8b (pinned), effort minimal · task\n")
    lane = next(lane for lane in dial("routing --json")["lanes"] if lane["name"] == "compression")
    assert [lane[key] for key in ("provider", "model", "effort")] == ["cirrus", "qwen3:8b", "minimal"]
    assert lane["fields"]["timeout"] == 400
    assert "compression cirrus · qwen3:8b pinned minimal · task" in " ".join(dial("routing").split())
    assert "-    model: qwen3:8b" in dial("config undo")
    assert sandbox.home.config.read_bytes() == before
    assert "Nothing to undo" in dial("config undo", status=1)


def test_wrong_usage_changes_nothing(dial, sandbox):
    before = sandbox.home.config.read_bytes()
    assert "compression" in dial("route nope --auto", status=2)
    assert "minimal, low" in dial("effort turbo", status=2)
    assert "--reasoning does not go with `effort`" in dial("--reasoning high effort", status=2)
    assert "either --auto" in dial("route vision --auto --model x", status=2)
    assert "starter" in dial("routing --preset nope", status=2)
    assert "+    reasoning_effort: minimal" in dial("routing --preset starter", status=2)
    assert sandbox.home.config.read_bytes() == before


def test_effort_names_its_source(dial):
    def level(line):
        answer = dial(f"{line} --json")
        return answer["level"], answer["source"]

    assert level("effort") == ("medium", "global")
    assert level("effort high --model atlas-large") == ("high", "model")
    assert "still gets high" in dial("effort low")
    assert level("effort default --model atlas-large") == ("low", "global")
    assert level("effort default") == (None, "provider")


@pytest.mark.parametrize(
    ("answer", "levels"), [("", ["medium", "high"]), ("1", ["low", "low"]), ("2", ["medium", "low"])]
)
def test_a_terminal_is_asked_before_an_override_hides_the_new_default(dial, sandbox, answer, levels):
    dial("effort high --model atlas-large")
    with Terminal([DIAL, "effort", "low"], environment(sandbox, "0.22"), sandbox.cwd) as term:
        term.wait("Which")
        term.send(f"{answer}\r")
        term.wait("Saved|Nothing was changed")
    agent = yaml.safe_load(sandbox.home.config.read_text())["agent"]
    assert [agent["reasoning_effort"], agent["reasoning_overrides"]["atlas-large"]] == levels


def test_config_get_gives_defaults_and_hides_keys(dial):
    titles = dial("config get auxiliary.title_generation --json")
    assert (titles["enabled"], titles["timeout"]) == (False, 30)
    assert yaml.safe_load(dial("config get providers.atlas"))["api_key"] == "•••"
    assert dial("config get model.default") == "atlas-large\n"
    assert "is not set" in dial("config get no.such.key", status=1)


def test_the_manuals_example_runs(sandbox):
    code = (ROOT / "docs" / "routing.md").read_text().partition("```python")[2].partition("```")[0]
    run = subprocess.run([sys.executable, "-c", code], env=environment(sandbox, "0.19"), capture_output=True, text=True)
    assert run.stdout.endswith("Compression: cirrus · qwen3:8b (pinned), effort minimal · task\n"), run.stderr


def test_presets_and_reset(dial, sandbox):
    before = sandbox.home.config.read_bytes()
    dial("routing --save-preset plain")
    dial("routing --preset starter --yes")
    assert dial("config get delegation.reasoning_effort") == "low\n"
    assert "-  reasoning_effort: low" in dial("routing --reset", status=2)
    dial("routing --preset plain --yes")
    assert sandbox.home.config.read_bytes() == before
