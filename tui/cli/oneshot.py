"""`hermes-dial -z PROMPT`: one turn. The answer alone goes to standard output, and all else to standard error."""

from __future__ import annotations

import asyncio
import gc
import signal
import sys
from argparse import Namespace

from gateway_client.errors import DeclinedError, GatewayError, UsageError
from gateway_client.rules.secrets import redact
from tui.state.launch import Launch, read_launch
from tui.state.workspace import Workspace
from widgets.text import clean


def run(args: Namespace, workspace: Workspace) -> int:
    launch = read_launch(args, workspace.env)
    if launch.prompt == "-":
        launch = launch._replace(prompt=sys.stdin.buffer.read().decode("utf-8-sig", errors="replace"))
    if not launch.prompt.strip():
        raise UsageError("-z needs a prompt")
    workspace.start_gateway()
    gc.enable()
    return asyncio.run(_turn(workspace, launch))


async def _turn(workspace: Workspace, launch: Launch) -> int:
    from gateway_client.session import events

    problems: list[str] = []

    def listen(event: events.Event) -> None:
        if isinstance(event, events.Question):
            _warn(f"Refused, as there is nobody to ask: {event.kind} {event.subject or event.asks[0].text}")
            event.answer.set_result(None)
        elif isinstance(event, events.Noted) and event.tone == "warning":
            _warn(event.text)
        elif isinstance(event, events.Noted) and event.tone == "error":
            problems.append(event.text)

    task = asyncio.current_task()
    assert task
    for number in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    try:
        await workspace.reload()
        if workspace.config_error:
            raise workspace.config_error
        turn = await workspace.open_session(launch, listen).send(launch.prompt)
    except DeclinedError as error:  # the prompt was taken back, because what had to come first failed
        raise GatewayError(problems[0] if problems else str(error)) from None
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    finally:
        await workspace.close()
    if turn.status != "complete":
        raise GatewayError(turn.text if turn.status == "error" else "The turn was interrupted")
    if turn.fallback:
        _warn(f"The fallback {turn.route} answered.")
    print(clean(turn.text))
    return 0


def _warn(text: str) -> None:
    print(f"hermes-dial: {clean(redact(text))}", file=sys.stderr)
