import re
import subprocess
import sys

import pytest

from gateway_client.demo.provider import Reply
from tests.support import DIAL, ROOT, environment


def dial(sandbox, generation, *arguments, stdin=""):
    env = environment(sandbox, generation)
    return subprocess.run([DIAL, *arguments], env=env, cwd=sandbox.cwd, input=stdin, capture_output=True, text=True)


def test_one_turn_then_another_in_the_same_conversation(sandbox, generation):
    before = sandbox.home.config.read_bytes()
    run = dial(sandbox, generation, "-m", "cirrus/qwen3:8b", "--reasoning", "low", "-z", "first")
    answer = "This is the demo provider `cirrus`. It received model `qwen3:8b` and effort `low`.\n"
    assert (run.returncode, run.stdout, run.stderr) == (0, answer, "")

    run = dial(sandbox, generation, "-c", "--reasoning", "high", "-z", "-", stdin="second")
    assert run.stdout == answer.replace("low", "high")
    assert [text.split()[0] for text in sandbox.provider.turns[-1].texts("user")] == ["first", "second"]
    assert sandbox.home.config.read_bytes() == before


def test_approvals_are_denied_and_errors_go_to_standard_error(sandbox):
    (sandbox.cwd / "build").mkdir()
    removal = Reply(tool=("terminal", {"command": "rm -rf build"}))
    sandbox.provider.script = lambda request: Reply("No such key", status=401) if request.after_tool else removal
    run = dial(sandbox, "0.19", "-z", "clean")
    assert (run.returncode, run.stdout, (sandbox.cwd / "build").exists()) == (1, "", True)
    assert "nobody to ask" in run.stderr
    assert "No such key" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--reasoning", "turbo", "-z", "x"], 2, "--reasoning takes none, minimal"),
        (["-z", " "], 2, "needs a prompt"),
        (["-p", "nobody", "-z", "x"], 2, "no profile 'nobody'"),
        (["-r", "nothing", "-z", "x"], 1, "no conversation with the id or title 'nothing'"),
        (["--provider", "nowhere", "-m", "m", "-z", "x"], 1, "nowhere"),
        (["--provider", "nowhere", "-z", "x"], 1, "Name a model"),
    ],
)
def test_bad_input_sends_nothing(sandbox, arguments, status, message):
    run = dial(sandbox, "0.19", *arguments)
    assert (run.returncode, run.stdout, sandbox.provider.turns) == (status, "", [])
    assert message in run.stderr


def test_the_librarys_example(sandbox):
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "library.md").read_text(), re.DOTALL)[1]
    check = "\nimport sys; assert 'textual' not in sys.modules"
    env = environment(sandbox, "0.22")
    output = subprocess.check_output([sys.executable, "-c", example + check], env=env, cwd=sandbox.cwd, text=True)
    assert "It received model `minimax/minimax-m2.5` and effort `high`" in output
    assert [request.effort for request in sandbox.provider.turns] == ["high", "medium"]
