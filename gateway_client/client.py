"""The way in for scripts."""

from __future__ import annotations

import contextlib
import os
from collections.abc import AsyncIterator
from pathlib import Path

from gateway_client.home.install import Hermes, find_hermes
from gateway_client.home.paths import find_home, remote_home
from gateway_client.rules.choice import Choice
from gateway_client.session.events import Listener, refuse_questions
from gateway_client.session.session import Session
from gateway_client.settings import LocalSettings
from gateway_client.wire.child import ChildTransport
from gateway_client.wire.remote import Remote


@contextlib.asynccontextmanager
async def open_session(
    hermes: Hermes | Remote | None = None,
    *,
    cwd: Path | None = None,
    launch: Choice = Choice(),
    listener: Listener = refuse_questions,
) -> AsyncIterator[Session]:
    """A conversation with `hermes`, by default the user's own. Without a listener, every approval is denied."""
    target = hermes or find_hermes(os.environ, find_home(os.environ))
    if isinstance(target, Remote):
        from gateway_client.wire.rest import RemoteSettings
        from gateway_client.wire.websocket import WebSocketTransport

        home, settings = remote_home(target.url), RemoteSettings(target.url, target.token)
        session = Session(lambda: WebSocketTransport(target), home, settings, launch=launch, listener=listener)
    else:
        folder, local = cwd or Path.cwd(), LocalSettings(target.home, target)
        session = Session(
            lambda: ChildTransport(target, folder),
            target.home,
            local,
            cwd=str(folder),
            launch=launch,
            listener=listener,
        )
    try:
        yield session
    finally:
        await session.close()
