"""What else can be done with a session: steering and stopping a turn, editing the conversation, Hermes's commands."""

from __future__ import annotations

import asyncio
import shlex
from typing import Literal, NamedTuple

from gateway_client.errors import GatewayError, RefusedError, UsageError
from gateway_client.home.meddling import config_kept
from gateway_client.rules.secrets import redact
from gateway_client.rules.tree import dig, number, sequence, string
from gateway_client.session.events import Noted, Prompt
from gateway_client.session.session import Session
from gateway_client.session.transcript import as_written

MAX_LISTED = 10_000  # conversations

_LAST_DATE = 2**33
_NOT_THIS_KIND = 4018
_COMPRESS_SECONDS = 1800
_SLASH_SECONDS = 60


class Stored(NamedTuple):
    key: str
    title: str
    source: str
    preview: str
    started: float
    messages: int


class Outcome(NamedTuple):
    """What a command gives: text to `show`, a prompt to `send` or to `edit` first, or another command to `run`."""

    kind: Literal["show", "send", "edit", "run"]
    text: str
    notice: str = ""


async def stored_conversations(session: Session) -> list[Stored]:
    rows = sequence(await session.call("session.list", limit=MAX_LISTED), "sessions")
    return [
        Stored(
            string(row, "id"),
            string(row, "title"),
            string(row, "source"),
            as_written(string(row, "preview")),
            min(max(0, number(row, "started_at")), _LAST_DATE),
            int(number(row, "message_count")),
        )
        for row in rows
    ]


async def interrupt(session: Session) -> None:
    await (await session.opened()).call("session.interrupt")


async def steer(session: Session, text: str) -> bool:
    """Pass `text` to the running turn. False if there is none to take it, in which case it becomes a prompt."""
    turn = session.turns.running
    try:
        taken = turn and dig(await (await session.opened()).call("session.steer", text=text), "status") == "queued"
    except GatewayError:
        taken = False
    if taken and turn is session.turns.running:
        session.turns.steers.append(text)
    elif not taken or not (await session.opened()).dialect.keeps_late_steers:
        session.send(text)
        return False
    return True


def undo(session: Session) -> asyncio.Future[Prompt]:
    """Take the last turn out of the conversation, and give its prompt."""
    return session.enqueue("undo", session.conversation.undo)


def retry(session: Session) -> asyncio.Future[None]:
    async def run() -> None:
        session.send(await session.conversation.undo(), first=True)

    return session.enqueue("retry", run)


def compress(session: Session, focus: str = "") -> asyncio.Future[None]:
    async def run() -> None:
        reply = await (await session.opened()).call("session.compress", _COMPRESS_SECONDS, focus_topic=focus or None)
        summary = [string(reply, "summary", name) for name in ("headline", "token_line", "note")]
        session.emit(Noted("\n".join(filter(None, summary)) or string(reply, "message") or "Compressed."))

    return session.enqueue("compress", run)


def branch(session: Session, title: str = "") -> asyncio.Future[None]:
    """Go on in a copy, with the same model and effort. The original stays as it is."""

    async def run() -> None:
        live = await session.opened()
        await session.dial.switcher.confirm_closing("Branching closes the original conversation", "Branch")
        reply = await live.open("session.branch", session_id=live.id, name=title or None)
        await live.refresh()
        await session.dial.switcher.begin(foreign=True)
        session.dial.switcher.route = None  # until it has been switched, a branch of 0.19 follows the default model
        await session.dial.follow_plan()
        session.emit(Noted(f"Now in the branch “{string(reply, 'title')}”. The original is in /sessions."))

    return session.enqueue("branch", run)


async def shell(session: Session, command: str) -> tuple[int, str]:
    """Run a command on the gateway's machine, and give its exit status and output. The model does not see it."""
    reply = await session.call(
        "shell.exec", command=f"cd {shlex.quote(session.cwd)} && {{ {command}\n}}" if session.cwd else command
    )
    return int(number(reply, "code")), redact(string(reply, "stdout") + string(reply, "stderr")).rstrip()


async def slash(session: Session, name: str, argument: str) -> Outcome:
    """Run one of Hermes's own commands, a skill, or a command of the user's or a plugin's."""
    known = string(await session.call("commands.catalog"), "canon", f"/{name}").lstrip("/")
    if known and known != name:
        return Outcome("run", f"/{known} {argument}")
    live, reply = await session.opened(), None
    # The worker behind `slash.exec` takes any name for an abbreviation, so it is asked only for those it has.
    for method, params in (
        *([("slash.exec", {"command": f"{name} {argument}".strip()})] if known else []),
        ("command.dispatch", {"name": name, "arg": argument}),
    ):
        try:
            async with config_kept(session.home):  # some of them save a setting, and 0.19 then drops all comments
                reply = await live.call(method, _SLASH_SECONDS, **params)
            break
        except RefusedError as refusal:
            if refusal.code != _NOT_THIS_KIND or (known and method == "command.dispatch"):
                raise
    if reply is None:
        raise UsageError(f"There is no command /{name}. To send it as a prompt, start the line with a space.")
    notice = redact(string(reply, "notice") or string(reply, "warning"))
    match string(reply, "type"):
        case "alias":
            return Outcome("run", f"/{string(reply, 'target').lstrip('/')} {argument}")
        case "skill" | "send":
            return Outcome("send", string(reply, "message"), notice)
        case "prefill":
            return Outcome("edit", string(reply, "message"), notice)
    return Outcome("show", redact(string(reply, "output")).strip("\n"), notice)
