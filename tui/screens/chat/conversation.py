"""Chat commands about the conversation as a whole."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from gateway_client.errors import UsageError
from gateway_client.rules.facts import tokens
from gateway_client.rules.tree import string
from gateway_client.session import commands
from gateway_client.session.events import Prompt
from tui.state import wording
from widgets.entries import Reply

if TYPE_CHECKING:
    from tui.screens.chat.chat import Chat


def new(chat: Chat, _: str) -> None:
    chat.session.new()


async def resume(chat: Chat, key: str) -> None:
    if key:
        chat.session.resume(key)
    else:
        from tui.screens.sessions import SessionsScreen

        await chat.app.open(SessionsScreen(chat.session), lambda key: key and chat.session.resume(key))


def title(chat: Chat, text: str) -> None:
    async def run() -> None:
        live = await chat.session.opened()
        live.info["title"] = name = string(await live.call("session.title", title=text or None), "title")
        chat.say(f"Title: {name}" if name else "This conversation has no title yet. /title TEXT gives it one.")

    chat.soon("title", run)


def undo(chat: Chat, _: str) -> None:
    def undone(done: asyncio.Future[Prompt]) -> None:
        if not done.cancelled() and not done.exception():
            chat.say("Took back the last turn. What its tools did stays done.")
            chat.give_back(done.result())

    commands.undo(chat.session).add_done_callback(undone)


def retry(chat: Chat, _: str) -> None:
    commands.retry(chat.session)


def compress(chat: Chat, focus: str) -> None:
    commands.compress(chat.session, focus)


def branch(chat: Chat, name: str) -> None:
    commands.branch(chat.session, name)


def usage(chat: Chat, _: str) -> None:
    turns, total = chat.session.turns, chat.session.turns.total
    size = f" of {tokens(turns.context_size)}" if turns.context_size else ""
    rows = {
        "Input": f"{total.input + total.cached:,} tokens, {total.cached:,} of them cached",
        "Output": f"{total.output:,} tokens, {total.reasoning:,} of them reasoning",
        "Context": f"{turns.context_used:,} tokens{size}" if turns.context_used else "not known before the first turn",
    }
    chat.say(_table(rows) + "\n/spend has all conversations and background tasks, with their cost.")


def status(chat: Chat, _: str) -> None:
    session, workspace, dial = chat.session, chat.workspace, chat.session.dial
    info, key = (session.live.info, session.live.key) if session.live else ({}, "")
    where = workspace.remote.url if workspace.remote else workspace.home.path
    rows = {
        "Model": f"{dial.route} · {wording.route_scope(dial)}",
        "Effort": "no reasoning control"
        if dial.facts(dial.route).reasoning is False
        else f"{dial.effort} {dial.effort.key}",
        "Conversation": f"{key} {string(info, 'title')}",
        "Folder": string(info, "cwd") or str(workspace.cwd),
        "Hermes": f"{string(info, 'version')} at {where}".strip(),
        "Gateway": f"{session.phase} {session.problem}",
    }
    chat.say(_table(rows))


def copy(chat: Chat, argument: str) -> None:
    replies = [entry for entry in reversed(chat.transcript.entries) if isinstance(entry, Reply)]
    if not (reply := {str(number): reply for number, reply in enumerate(replies, 1)}.get(argument or "1")):
        raise UsageError(f"/copy takes a number from 1 to {len(replies)}" if replies else "There is no reply to copy")
    chat.app.copy_to_clipboard(reply.text.strip())
    chat.say(f"Sent {len(reply.text.strip()):,} characters to the terminal's clipboard.", "quiet")


def save(chat: Chat, _: str) -> None:
    async def run() -> None:
        chat.say(f"Saved to {string(await (await chat.session.opened()).call('session.save'), 'file')}")

    chat.soon("save", run)


def yolo(chat: Chat, argument: str) -> None:
    async def run() -> None:
        live = await chat.session.opened()
        await live.call("config.set", key="yolo", value=argument or ("off" if live.info.get("yolo") else "on"))
        await live.refresh()
        if live.info.get("yolo"):
            kept = " Hermes's settings or --yolo keep it on." if argument == "off" else ""
            chat.say(f"Yolo is on: commands run without approval.{kept}", "warning")
        else:
            chat.say("Yolo is off: dangerous commands need approval.")
        chat.show_status()

    if argument not in ("", "on", "off"):
        raise UsageError("/yolo takes on or off")
    chat.soon("yolo", run)


def _table(rows: dict[str, str]) -> str:
    width = max(map(len, rows)) + 2
    return "\n".join(f"{name:{width}}{value}".rstrip() for name, value in rows.items())
