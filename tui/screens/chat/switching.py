"""Chat commands that change model or effort. Each makes a `Choice` and hands it to `switch`."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from gateway_client.errors import UsageError
from gateway_client.rules.choice import Choice, Scope, parse_model_command, parse_reasoning_command
from gateway_client.rules.effort import DEFAULT, next_level, parse_level
from gateway_client.session.events import Switched
from tui.screens.dialogs import Question
from tui.screens.picker import open_effort, open_picker
from tui.state.picker import Extra, Request

if TYPE_CHECKING:
    from tui.screens.chat.chat import Chat


async def model(chat: Chat, argument: str) -> None:
    if argument == "-":
        return await back(chat, "")
    choice = parse_model_command(argument)
    if choice.model or choice.provider or choice.effort:
        return await _switch_with_care(chat, chat.session.dial.complete(choice, chat.session.upcoming.route))
    return await open_picker(chat.app, lambda pick: switch(chat, pick.choice), _request(chat, choice.scope))


async def reasoning(chat: Chat, argument: str) -> None:
    word, scope = parse_reasoning_command(argument)
    if word in ("show", "hide", "full"):
        chat.transcript.reasoning = "show" if word == "show" else "hide" if word == "hide" else "full"
        chat.say(
            {
                "show": "Reasoning is shown folded.",
                "hide": "Reasoning is hidden.",
                "full": "Reasoning is shown in full.",
            }[word]
        )
        chat.screen.spawn(asyncio.to_thread(chat.app.preferences.save, reasoning=word))
    elif word in ("off", "on"):
        raise UsageError("Use /reasoning none to disable reasoning, or hide and show for how it is displayed")
    elif word:
        switch(chat, Choice(effort=word if word == DEFAULT else parse_level(word, "/reasoning"), scope=scope))
    else:
        _check_reasoning(chat)
        await open_effort(chat.app, lambda pick: switch(chat, pick.choice), _request(chat, scope))


def next_effort(chat: Chat, _: str) -> None:
    _check_reasoning(chat)
    switch(chat, Choice(effort=next_level(chat.session.effort_for(chat.session.upcoming.route).level)))


async def back(chat: Chat, _: str) -> None:
    here = chat.session.upcoming.route
    recent = (Choice(*use.route, use.effort) for use in chat.workspace.models.saved.recents if use.route != here)
    if not (choice := chat.previous or next(recent, None)):
        raise UsageError("There is no previous model yet")
    await _switch_with_care(chat, choice)


async def use(chat: Chat, argument: str) -> None:
    saved = chat.workspace.models.saved
    saved.reload()
    numbered = {str(number): favourite for number, favourite in enumerate(saved.favourites, 1)}
    if argument not in numbered:
        have = f"a number from 1 to {len(numbered)}" if numbered else "the number of a favourite, and there is none yet"
        raise UsageError(f"/use takes {have}. Ctrl+F in the picker adds one.")
    await _switch_with_care(chat, Choice(*numbered[argument]))


def fast(chat: Chat, argument: str) -> None:
    upcoming = chat.session.upcoming.fast
    wanted = {"": not (chat.session.dial.fast if upcoming is None else upcoming), "on": True, "off": False}
    if argument.lower() not in wanted:
        raise UsageError("/fast takes on or off")
    switch(chat, Choice(fast=wanted[argument.lower()]))


def switch(chat: Chat, choice: Choice) -> None:
    session, older = chat.session, chat.previous
    now = session.upcoming
    done = session.pick(choice)
    chat.app.last_typed = 0
    chat.transcript.show_end()
    # F2 goes to the model before this one, however often the effort was changed on either.
    moves = choice.model and choice.route != now.route
    if now.route.model and choice.scope is not Scope.ONCE and (moves or not older or older.route == now.route):
        follows = now.pin is None and choice.scope is not Scope.GLOBAL
        chat.previous = Choice(*now.route, DEFAULT if follows else now.pin or session.dial.effort_of(now).level)

    def keep_previous(done: asyncio.Future[Switched]) -> None:
        if done.cancelled() or done.exception() or not done.result().changed:
            chat.previous = older

    done.add_done_callback(keep_previous)


async def _switch_with_care(chat: Chat, choice: Choice) -> None:
    """The picker warns in the row. A hotkey or a typed name has had no such chance."""
    moves = choice.model and choice.route != chat.session.upcoming.route
    if moves and (warnings := chat.workspace.models.warnings(choice.route, chat.session.turns.context_used)):
        question = Question(f"Switch to {choice.route}?", warnings, {"Cancel": False, "Switch anyway": True})
        await chat.app.open(question, lambda agreed: switch(chat, choice) if agreed else None)
    else:
        switch(chat, choice)


def _check_reasoning(chat: Chat) -> None:
    route = chat.session.upcoming.route
    if chat.session.dial.facts(route).reasoning is False:
        raise UsageError(f"{route.model} has no reasoning control")


def _request(chat: Chat, scope: Scope) -> Request:
    session, upcoming = chat.session, chat.session.upcoming
    return Request(
        route=upcoming.route,
        effort=session.effort_for,
        scopes=sorted(Scope, key=lambda other: other is not scope),
        effort_rows=[Extra("Default", DEFAULT, "drop this session's level")] if upcoming.pin else [],
        fast=session.dial.fast if upcoming.fast is None else upcoming.fast,
        context_used=session.turns.context_used,
        modern=session.dial.modern,
    )
