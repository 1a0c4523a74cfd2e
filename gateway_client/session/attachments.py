"""Handing a prompt's images and files to the gateway, just before the prompt itself."""

from __future__ import annotations

import asyncio
import base64
import contextlib
from pathlib import Path

from gateway_client.errors import DialError, GatewayError, UsageError
from gateway_client.rules.tree import string
from gateway_client.session.events import Prompt
from gateway_client.session.live import Live

MAX_ATTACHMENT_BYTES = 25 * 2**20

_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")


def is_image(path: Path) -> bool:
    return path.suffix.lower() in _IMAGES


def check_attachment(path: Path) -> None:
    if not path.is_file():
        raise UsageError(f"There is no file {path}")
    if path.stat().st_size > MAX_ATTACHMENT_BYTES:
        raise UsageError(f"{path.name} is larger than {MAX_ATTACHMENT_BYTES >> 20} MiB")


async def attach(live: Live, prompt: Prompt, *, local: bool) -> str:
    """The text to submit, with a reference to each file. A gateway that is not `local` is sent the bytes."""
    references, staged = [], []
    try:
        for path in prompt.attachments:
            check_attachment(path)
            if is_image(path):
                reply = await live.call("image.attach_bytes", content_base64=await _encoded(path), filename=path.name)
                staged.append(string(reply, "path"))
            else:
                data = None if local else f"data:application/octet-stream;base64,{await _encoded(path)}"
                reply = await live.call("file.attach", path=str(path) if local else None, data_url=data, name=path.name)
                references.append(string(reply, "ref_text"))
    except DialError:
        for image in staged:  # or they would go with the next prompt
            with contextlib.suppress(GatewayError):
                await live.call("image.detach", path=image)
        raise
    return "\n\n".join([prompt.text, *references])


async def _encoded(path: Path) -> str:
    try:
        return base64.b64encode(await asyncio.to_thread(path.read_bytes)).decode()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}") from None
