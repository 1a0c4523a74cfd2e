"""JSON-RPC 2.0 as the gateway speaks it, with no IO."""

from __future__ import annotations

import json
from typing import NamedTuple

from gateway_client.rules.tree import Json, dig, mapping, string

MAX_FRAME_BYTES = 128 * 2**20  # a resumed conversation arrives in one frame
METHOD_NOT_FOUND = -32601


class Reply(NamedTuple):
    id: int
    result: Json
    error: Json | None


class Notification(NamedTuple):
    type: str
    session: str
    payload: Json


class Request(NamedTuple):
    """The gateway asks us something."""

    id: str | int
    method: str
    params: Json


def decode(data: bytes | str) -> Reply | Notification | Request | None:
    """None for anything that is not a frame: a plugin's child process may write to the same pipe."""
    try:
        frame = mapping(json.loads(data))
    except (ValueError, RecursionError):
        return None
    id_, method, params = frame.get("id"), string(frame, "method"), mapping(frame, "params")
    if method == "event":
        return Notification(string(params, "type"), string(params, "session_id"), mapping(params, "payload"))
    if method:
        return Request(id_, method, params) if isinstance(id_, str | int) else None
    if isinstance(id_, int) and frame.keys() & {"result", "error"}:
        return Reply(id_, mapping(frame, "result"), mapping(frame, "error") if dig(frame, "error") else None)
    return None


def encode(**fields: object) -> str:
    return json.dumps({"jsonrpc": "2.0", **fields})
