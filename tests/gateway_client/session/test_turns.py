"""Real Hermes runs real tools, at the scripted provider's request."""

import base64
import json
import os
import threading

import pytest

from gateway_client.demo.provider import Reply, echo
from gateway_client.errors import UsageError
from gateway_client.session import commands
from gateway_client.session.events import Loaded, Prompt, Question, Said, ToolUsed, Turn, Unsent
from tests.support import until
from tests.talk import QWEN

pytestmark = pytest.mark.asyncio(loop_scope="module")

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="


def streamed(talk, reasoning=False):
    return "".join(said.text for said in talk.seen(Said) if said.reasoning == reasoning)


def removal(talk):
    folder = talk.sandbox.cwd / f"doomed{len(talk.provider.requests)}"
    folder.mkdir()
    return folder, Reply(tool=("terminal", {"command": f"rm -rf {folder}"}))


async def test_text_reasoning_and_tools_arrive_once_and_in_order(talk):
    talk.play(Reply("Looking. ", "Hmm. " * 8, ("terminal", {"command": "echo hi"})), Reply("Done \u2028 now."))
    turn = await talk.session.send("go")

    assert streamed(talk).split() == ["Looking.", "Done", "now."]
    assert streamed(talk, reasoning=True).strip() == ("Hmm. " * 8).strip()
    tool = talk.seen(ToolUsed)[-1]
    assert (tool.name, tool.subject, tool.state, tool.result.splitlines()[0]) == (
        "terminal",
        "echo hi",
        "done",
        "output: hi",
    )
    assert (turn.tokens.input, turn.tokens.reasoning) == (2000, 10)
    talk.play(Reply("1234"))
    assert (await talk.session.send("again")).tokens == (1000, 0, 1, 0)


async def test_an_edit_comes_with_its_diff(talk):
    path = talk.sandbox.cwd / "notes.txt"
    path.write_text("old\n")
    talk.play(Reply(tool=("patch", {"path": str(path), "old_string": "old", "new_string": "new"})))
    await talk.session.send("go")
    assert path.read_text() == "new\n"
    assert "+new" in talk.seen(ToolUsed)[-1].diff


async def test_a_providers_error_ends_the_turn_without_its_key(talk):
    talk.provider.script = lambda _: Reply("Incorrect API key provided: demo-key-atlas", status=401)
    turn = await talk.session.send("go")
    assert turn.status == "error"
    assert "demo-key-atlas" not in str(talk.events)
    talk.provider.script = echo
    await talk.ask()


async def test_interrupting_a_provider_that_hangs(talk):
    turn, _ = await talk.start_long_turn()
    await commands.interrupt(talk.session)
    assert (await turn).status == "interrupted"
    await talk.ask()


async def test_prompts_queue_in_the_client_and_run_apart(talk):
    first, hold = await talk.start_long_turn()
    later = [talk.session.send(text) for text in ("two", "three")]
    assert [prompt.text for prompt in talk.session.jobs.waiting] == ["two", "three"]
    hold.set()
    assert [(await turn).status for turn in (first, *later)] == ["complete"] * 3
    assert [request.texts("user")[-1] for request in talk.provider.turns[-2:]] == ["two", "three"]


@pytest.mark.parametrize("tool_follows", [True, False])
async def test_a_steer_reaches_the_model_once(talk, tool_follows):
    hold, count = threading.Event(), len(talk.provider.turns)
    talk.play(Reply("Wait. ", hold=hold, tool=("terminal", {"command": "true"}) if tool_follows else None))
    talk.session.send("go")
    await until(lambda: len(talk.provider.turns) > count)
    await commands.steer(talk.session, "use tabs")
    hold.set()
    await until(lambda: len(talk.seen(Turn)) == 2 - tool_follows)
    await talk.ask()
    assert json.dumps(talk.provider.turns[-1].body["messages"]).count("use tabs") == 1


@pytest.mark.parametrize(("answer", "removed"), [(None, False), (["once"], True)])
async def test_approval(talk, answer, removed):
    folder, reply = removal(talk)
    talk.play(reply)
    talk.answers = [answer]
    await talk.session.send("go")
    (question,) = talk.seen(Question)
    assert (question.kind, question.subject) == ("approval", f"rm -rf {folder}")
    assert folder.exists() != removed


async def test_an_approval_that_expires_is_withdrawn(talk):
    talk.edit_config("mode: manual", "mode: manual\n  timeout: 1")
    folder, reply = removal(talk)
    talk.play(reply)
    await talk.session.send("go")
    assert talk.seen(Question)[0].answer.cancelled()
    assert folder.exists()


async def test_clarify_is_answered_or_withdrawn(talk, modern):
    question = {"question": "Which one?", "choices": ["red", "blue"]}
    reply = Reply(tool=("clarify", {"questions": [question]} if modern else question))
    talk.play(reply, Reply("Fine."), reply)
    talk.answers = [["blue"]]
    await talk.session.send("go")
    assert "blue" in talk.provider.turns[-1].texts("tool")[-1].partition("response")[2]

    turn = talk.session.send("again")
    await until(lambda: len(talk.seen(Question)) == 2)
    await commands.interrupt(talk.session)
    await turn
    await until(talk.seen(Question)[1].answer.cancelled)


async def test_a_secret_goes_to_hermes_and_not_to_the_model(talk):
    skill = talk.sandbox.home.path / "skills" / "weather" / "SKILL.md"
    skill.parent.mkdir(parents=True, exist_ok=True)
    needs = "required_environment_variables:\n  - {name: WEATHER_KEY, prompt: Your weather key}"
    skill.write_text(f"---\nname: weather\ndescription: The weather\n{needs}\n---\nLook outside.\n")
    talk.play(Reply(tool=("skill_view", {"name": "weather"})))
    talk.answers = [["sunny-12345"]]
    await talk.session.send("go")

    assert talk.seen(Question)[0][:2] == ("secret", "WEATHER_KEY")
    assert "WEATHER_KEY=sunny-12345" in talk.sandbox.home.dotenv.read_text()
    assert "sunny-12345" not in json.dumps(talk.provider.turns[-1].body)
    await talk.session.call("skills.reload")
    outcome = await commands.slash(talk.session, "weather", "in Oslo")
    assert (outcome.kind, "Look outside." in outcome.text, "in Oslo" in outcome.text) == ("send", True, True)


async def test_sudo(talk):
    fake = talk.sandbox.cwd / "bin" / "sudo"
    fake.parent.mkdir(exist_ok=True)
    fake.write_text(f'#!/bin/sh\n[ "$1" = -n ] && exit 1\nread -r word; echo "$word" > {fake}.got\n')
    fake.chmod(0o755)
    prepare = Reply(tool=("terminal", {"command": f"export PATH={fake.parent}:$PATH"}))
    talk.play(prepare, Reply(tool=("terminal", {"command": "sudo true"})))
    talk.answers = [["open sesame"]]
    await talk.session.send("go")
    assert talk.seen(Question)[0].kind == "sudo"
    assert fake.with_suffix(".got").read_text() == "open sesame\n"


async def test_a_subagent_is_followed_and_its_report_is_a_turn(talk):
    goal = {"goal": "Count the stars"}
    talk.play(Reply(tool=("delegate_task", {"tasks": [goal]})))
    await talk.session.send("go")
    await until(lambda: len(talk.seen(Turn)) == 2)
    states = [(tool.subject, tool.state) for tool in talk.seen(ToolUsed) if tool.name == "subagent"]
    assert states == [("Count the stars", "running"), ("Count the stars", "done")]
    await talk.ask()


async def test_attachments(talk):
    talk.edit_config("agent:\n", "agent:\n  image_input_mode: native\n")
    talk.edit_config("  provider: atlas\n", "  provider: atlas\n  supports_vision: true\n")
    image, notes = talk.sandbox.root / "a pixel.png", talk.sandbox.cwd / "my notes.txt"
    image.write_bytes(base64.b64decode(PIXEL))
    notes.write_text("The harbour is closed.")
    await talk.session.send(Prompt("look", (image, notes)))
    sent = talk.provider.turns[-1].texts("user")[-1]
    assert "data:image/png;base64," in sent
    assert "The harbour is closed." in sent
    await commands.retry(talk.session)
    await talk.ready()
    again = talk.provider.turns[-1].texts("user")[-1]
    assert (again.count("The harbour is closed."), again.count("data:image/png")) == (1, 1)

    with pytest.raises(UsageError, match="no file"):
        await talk.session.send(Prompt("look", (image, notes.with_name("gone"))))
    assert talk.seen(Unsent)[0].prompt.text == "look"
    await talk.ask()
    assert "image" not in talk.provider.turns[-1].texts("user")[-1]


async def test_undo_holds_across_switches(talk):
    await talk.ask()
    await talk.pick(*QWEN, "high")
    await talk.ask()
    await talk.pick("atlas", "atlas-mini")
    undone = talk.said.pop()
    assert (await commands.undo(talk.session)).text == undone
    assert [message.text for message in talk.seen(Loaded)[-1].messages if message.role == "user"] == talk.said
    await talk.pick(*QWEN)
    assert await talk.ask() == (*QWEN, "high")
    assert undone not in str(talk.provider.turns[-1].texts("user"))


async def test_retry_on_another_model(talk):
    with pytest.raises(UsageError, match="no turn"):
        await commands.retry(talk.session)
    await talk.ask()
    talk.pick(*QWEN, "high")
    await commands.retry(talk.session)
    await talk.ready()
    request = talk.provider.turns[-1]
    assert (request.model, request.effort, request.texts("assistant")) == ("qwen3:8b", "high", [])
    await talk.ask()


async def test_a_branch_keeps_model_and_effort_and_leaves_the_original(talk):
    await talk.pick(*QWEN, "high")
    await talk.ask()
    original = talk.session.stored_key
    await commands.branch(talk.session, f"try {os.urandom(4).hex()}")
    assert await talk.ask() == (*QWEN, "high")
    assert talk.session.stored_key != original
    in_branch = talk.said.pop()
    await talk.session.resume(original)
    assert await talk.ask() == (*QWEN, "high")
    assert in_branch not in str(talk.provider.turns[-1].texts("user"))


async def test_compressing_keeps_model_and_effort(talk):
    await talk.pick(*QWEN, "high")
    for number in range(14):
        talk.play(Reply(f"Part {number}. " * 600))
        await talk.session.send(f"go {number}")
    before = len(talk.provider.turns[-1].body["messages"])
    await commands.compress(talk.session)
    await talk.pick("atlas", "atlas-mini")
    assert await talk.ask() == ("atlas", "atlas-mini", "high")
    assert len(talk.provider.turns[-1].body["messages"]) < before


async def test_resuming_restores_transcript_model_and_pin(talk):
    await talk.pick(*QWEN, "medium")  # the same as the default, but a pin
    await talk.ask()
    key = talk.session.stored_key
    await talk.session.new()
    assert key in [stored.key for stored in await commands.stored_conversations(talk.session)]

    await talk.session.resume(key)

    assert [message.role for message in talk.seen(Loaded)[-1].messages] == ["user", "assistant"]
    assert talk.seen(Loaded)[-1].messages[0].text == talk.said[0]
    assert talk.status.startswith("cirrus · qwen3:8b · session │ effort medium · session")
    await talk.pick("atlas", "atlas-deep")
    assert await talk.ask() == ("atlas", "atlas-deep", "medium")


async def test_what_a_resumed_conversation_keeps_is_shown_and_can_be_cleared(talk):
    await talk.ask()
    key = talk.session.stored_key
    talk.edit_config("default: atlas-large", "default: atlas-mini")
    talk.edit_config("reasoning_effort: medium", "reasoning_effort: low")
    await talk.session.new()
    await talk.session.resume(key)
    assert talk.status.startswith("atlas · atlas-large · session │ effort medium · session")
    assert await talk.ask() == ("atlas", "atlas-large", "medium")
    await talk.pick(model="default", effort="default")
    assert await talk.ask() == ("atlas", "atlas-mini", "low")


async def test_an_unknown_conversation_leaves_the_open_one(talk):
    await talk.ask()
    with pytest.raises(Exception, match="no conversation"):
        await talk.session.resume("no such thing")
    await talk.ask()


async def test_yolo_and_title_survive_a_switch(talk):
    await talk.pick(*QWEN)
    await talk.ask()
    await talk.session.live.call("config.set", key="yolo", value="on")
    await talk.pick("atlas", "atlas-mini")
    folder, reply = removal(talk)
    talk.play(reply)
    await talk.session.send("go")
    assert "yolo" in talk.status
    assert not folder.exists()


async def test_hermes_commands_and_the_shell(talk):
    assert await commands.slash(talk.session, "v", "") == ("run", "/version ", "")
    talk.edit_config("agent:\n", "agent:\n  personalities: {pirate: Arr}\n")
    await commands.slash(talk.session, "personality", "pirate")
    assert "# raise it per task, not here" in talk.config.read_text()
    await talk.ask()
    assert (await commands.undo(talk.session)).text == talk.said.pop()
    assert "Hermes" in (await commands.slash(talk.session, "version", "")).text
    with pytest.raises(UsageError, match="no command /ne"):
        await commands.slash(talk.session, "ne", "")
    assert await commands.shell(talk.session, "pwd; exit 3") == (3, str(talk.sandbox.cwd))
