"""Chat commands that are Hermes's own."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING

from gateway_client.errors import UsageError
from gateway_client.rules.tree import number
from gateway_client.session import commands
from gateway_client.session.events import Prompt
from tui.screens.chat.writing import run_line
from widgets.entries import Tool

if TYPE_CHECKING:
    from tui.screens.chat.chat import Chat

_MAX_ALIASES = 8

# The gateway runs these in a separate process, where they would wait for a key or change nothing that we use.
UNAVAILABLE = {
    name: reason
    for names, reason in {
        "setup login subscription topup update debug": "it needs a terminal of its own. Run `hermes` for it.",
        "voice wake handoff browser worktree rollback whoami": "it would not reach this conversation. Use `hermes`.",
        "statusbar timestamps footer indicator battery focus mouse pet hatch journey logs density": (
            "it belongs to Hermes's own UI."
        ),
        "busy": "Enter always queues, Ctrl+S steers and Esc interrupts.",
        "moa": "pick a preset of the provider `moa` with the scope `once` instead.",
    }.items()
    for name in names.split()
}


def forward(chat: Chat, name: str, argument: str, aliases: int) -> None:
    line = f"/{name} {argument}".strip()

    async def run() -> None:
        id_ = f"command {time.monotonic()}"
        running, result = Tool(id_, line), Tool(id_, line, state="failed")
        running.unfolded = True
        chat.transcript.add(running)
        try:
            kind, text, notice = await commands.slash(chat.session, name, argument)
            result = Tool(id_, line, state="done", result=text if kind == "show" else "")
        finally:
            chat.transcript.add(result)
        if notice:
            chat.say(notice)
        if kind == "send":
            chat.send(text, line, first=not chat.session.turns.running)  # it keeps the command's place in the queue
        elif kind == "edit":
            chat.give_back(Prompt(text))
        elif kind == "run":
            await run_line(chat, text, aliases + 1)

    if name in UNAVAILABLE:
        raise UsageError(f"/{name} does not work in hermes-dial: {UNAVAILABLE[name]}")
    if name == "tools" and argument.partition(" ")[0] in ("enable", "disable"):
        raise UsageError("That would not reach this conversation. Run `hermes tools`, then /reload.")
    if aliases > _MAX_ALIASES:
        raise UsageError(f"/{name} is an alias that leads back to itself")
    chat.soon(line, run)


def background(chat: Chat, text: str) -> None:
    async def run() -> None:
        await (await chat.session.opened()).call("prompt.background", text=text)
        chat.say("Started in the background. Its answer will appear here.")

    if not text:
        raise UsageError("/background takes a prompt")
    chat.soon("background prompt", run)


def agents(chat: Chat, _: str) -> None:
    async def run() -> None:
        work = await (await chat.session.opened()).running_work()
        chat.say("\n".join(["Running:", *work]) if work else "Nothing is running in the background.")

    chat.screen.spawn(run())


def stop(chat: Chat, _: str) -> None:
    async def run() -> None:
        chat.say(f"Background commands stopped: {number(await chat.session.call('process.stop'), 'killed')}")

    chat.screen.spawn(run())


def reload(chat: Chat, _: str) -> None:
    async def run() -> None:
        if not chat.workspace.hermes:
            live = await chat.session.opened()
            await live.gateway.call("skills.reload")
            await live.call("reload.mcp", confirm=True)
        chat.completion.forget()
        chat.say(f"Hermes has read {'.env, ' if chat.workspace.hermes else ''}its skills and its MCP servers again.")

    def follow(restart: asyncio.Future[None]) -> None:
        if not restart.cancelled() and not restart.exception():
            chat.session.enqueue("reload", run, first=True)

    if chat.workspace.hermes:
        chat.session.restart().add_done_callback(follow)
    else:
        chat.session.enqueue("reload", run)


def reconnect(chat: Chat, _: str) -> None:
    if chat.session.phase != "offline":
        raise UsageError(f"The gateway is not offline: it is {chat.session.phase}")
    chat.session.wake()
