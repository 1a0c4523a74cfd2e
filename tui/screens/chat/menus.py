"""Chat commands that open another screen."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from gateway_client.errors import UsageError
from tui.commands.command import Command
from tui.screens.help import HelpScreen, ThemeScreen

if TYPE_CHECKING:
    from tui.screens.chat.chat import Chat


async def routing(chat: Chat, task: str) -> None:
    from tui.screens.routing.table import open_routing

    await open_routing(chat.app, task or None)


async def preset(chat: Chat, name: str) -> None:
    from tui.screens.routing.presets import apply_preset

    await apply_preset(chat.app, name)


async def doctor(chat: Chat, _: str) -> None:
    from tui.screens.doctor import open_doctor

    chat.lane_fault = False
    chat.show_status()
    await open_doctor(chat.app)


async def spend(chat: Chat, _: str) -> None:
    from tui.screens.spend import open_spend

    await open_spend(chat.app)


async def help(chat: Chat, _: str, *, everything: bool = True) -> None:
    async def run(command: Command | None) -> None:
        if command and command.usage and not command.usage.startswith("[") and not chat.composer.text:
            chat.composer.text = f"/{command.slash.split()[0]} "
        elif command:
            await chat.screen.run_action(command.action)

    await chat.app.open(HelpScreen(everything=everything), run)


async def palette(chat: Chat, _: str) -> None:
    await help(chat, "", everything=False)


async def theme(chat: Chat, name: str) -> None:
    app, before = chat.app, chat.app.theme

    def keep(chosen: str | None) -> None:
        app.theme = chosen or before
        if chosen:
            chat.screen.spawn(asyncio.to_thread(app.preferences.save, theme=chosen))

    if not name:
        await app.open(ThemeScreen(list(app.available_themes), before), keep)
    elif name in app.available_themes:
        keep(name)
    else:
        raise UsageError(f"There is no theme {name!r}. /theme lists them.")
