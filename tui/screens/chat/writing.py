"""Chat commands about the draft: sending it, steering with it, editing it, attaching to it, and stopping."""

from __future__ import annotations

import asyncio
import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

from gateway_client.errors import DialError, UsageError
from gateway_client.rules.choice import Choice
from gateway_client.rules.tree import string
from gateway_client.session import commands
from gateway_client.session.attachments import check_attachment, is_image
from gateway_client.session.events import Prompt
from tui.commands.table import SLASHES
from widgets.entries import Tool

if TYPE_CHECKING:
    from tui.screens.chat.chat import Chat

_COMMAND = re.compile(r"/([\w-][\w:-]*)(?:\s+(.*))?", re.DOTALL)  # not /etc/hosts
_QUIT_SECONDS = 2
_LONGEST_PATH = 1024


async def submit(chat: Chat, _: str) -> None:
    if (text := chat.composer.submit()) is None:
        return
    chat.app.last_typed = 0
    chat.transcript.show_end()
    chat.screen.spawn(asyncio.to_thread(chat.screen.history.add, text))
    try:
        await run_line(chat, text)
    except DialError:
        if not _COMMAND.fullmatch(text):  # a refused command is one Up away; a refused prompt may be pages long
            chat.give_back(Prompt(text))
        raise


async def run_line(chat: Chat, text: str, aliases: int = 0) -> None:
    """A slash command, a shell command, a dropped image or a prompt."""
    if match := _COMMAND.fullmatch(text):
        name, argument = match[1].lower(), (match[2] or "").strip()
        if not (command := SLASHES.get(name)):
            from tui.screens.chat.forwarding import forward

            forward(chat, name, argument, aliases)
        elif argument and not command.usage:
            raise UsageError(f"/{name} takes nothing after it")
        else:
            await chat.screen.run_action(command.action.replace("')", f"', {argument!r})"))
    elif text.startswith("!") and text[1:].strip():
        chat.screen.spawn(_shell(chat, text[1:].strip()))
    elif len(text) < _LONGEST_PATH and is_image(path := _path(chat, text)) and os.path.isfile(path):  # noqa: PTH113
        attach(chat, text)
    else:
        chat.send(text)


def queue(chat: Chat, text: str) -> None:
    if not text:
        raise UsageError("/queue takes a prompt. Enter does the same while Hermes is busy.")
    chat.send(text)


def steer(chat: Chat, text: str) -> None:
    async def send() -> None:
        if await commands.steer(chat.session, words):
            chat.say(f"Steered: {words}")

    if not (words := text or chat.composer.submit() or ""):
        raise UsageError("Write what the running turn should know first")
    chat.screen.spawn(send())


def interrupt(chat: Chat, _: str) -> None:
    """A pick that waits for the turn stays, since stopping is how one gets to it sooner."""
    chat.transcript.clear_selection()
    if chat.session.turns.running:
        chat.session.jobs.take_back(Prompt, str)
        chat.screen.spawn(commands.interrupt(chat.session))
    else:
        chat.session.jobs.take_back(Prompt, str, Choice)


def cancel(chat: Chat, _: str) -> None:
    if selected := chat.transcript.selected_text:
        chat.app.copy_to_clipboard(selected)
        chat.transcript.clear_selection()
    elif chat.composer.text or chat.attachments:
        chat.composer.remember(draft := chat.composer.text)
        chat.screen.spawn(asyncio.to_thread(chat.screen.history.add, draft))
        chat.composer.text, chat.attachments = "", []
        chat.show_status()
    elif time.monotonic() < chat.quit_asked + _QUIT_SECONDS:
        chat.app.exit()
    elif chat.session.turns.running or any(job.what and not job.committed for job in chat.session.jobs.queue):
        interrupt(chat, "")
    else:
        chat.quit_asked = time.monotonic()
        chat.say("Press Ctrl+C again to quit.", "quiet")


def leave(chat: Chat, _: str) -> None:
    chat.app.exit()


def edit(chat: Chat, _: str) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        with tempfile.TemporaryDirectory(prefix="hermes-dial-") as folder:
            path = Path(folder, "prompt.md")
            path.write_text(chat.composer.text, encoding="utf-8")
            with chat.app.suspend():
                status = subprocess.call(f"{editor} {shlex.quote(str(path))}", shell=True)
            if status:
                raise UsageError(f"{editor} ended with status {status}, so the draft is as it was")
            chat.composer.text = path.read_text(encoding="utf-8-sig", errors="replace").rstrip("\n")
    except OSError as error:
        raise UsageError(f"Cannot edit the draft: {error.strerror}") from None


def attach(chat: Chat, argument: str) -> None:
    if not argument:
        raise UsageError("/attach takes the path of an image or a file. Ctrl+C drops what is attached.")
    check_attachment(path := _path(chat, argument))
    chat.attachments.append(path)
    chat.show_status()


def paste_image(chat: Chat, _: str) -> None:
    async def paste() -> None:
        live = await chat.session.opened()
        reply = await live.call("clipboard.paste")
        if not (path := string(reply, "path")):
            raise UsageError(string(reply, "message") or "There is no image on the clipboard")
        await live.call("image.detach", path=path)  # it would go with whichever prompt is next in the queue
        attach(chat, path)

    if not chat.workspace.hermes:
        raise UsageError("A remote Hermes cannot read this clipboard. Save the image, and /attach it.")
    chat.screen.spawn(paste())


def _path(chat: Chat, text: str) -> Path:
    """Terminals quote or escape the path of a file that is dropped on them."""
    bare = text.strip()
    bare = bare[1:-1] if len(bare) > 1 and bare[0] == bare[-1] and bare[0] in "'\"" else re.sub(r"\\(.)", r"\1", bare)
    return chat.workspace.cwd / os.path.expanduser(bare.removeprefix("file://"))  # noqa: PTH111


async def _shell(chat: Chat, command: str) -> None:
    started = time.monotonic()
    id_ = f"shell {started}"
    running = Tool(id_, "!", command)
    running.unfolded = True
    chat.transcript.add(running)
    try:
        status, output = await commands.shell(chat.session, command)
    except DialError as error:
        status, output = 1, str(error)
    chat.transcript.add(
        Tool(id_, "!", command, "failed" if status else "done", time.monotonic() - started, result=output)
    )
