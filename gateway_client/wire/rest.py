"""The settings of a Hermes on another machine, through the REST API of `hermes serve`."""

from __future__ import annotations

import asyncio
import re
from typing import TYPE_CHECKING

from gateway_client.errors import ConfigError, GatewayError, GatewayGoneError, RefusedError
from gateway_client.rules.changes import apply, differences, dotted, same
from gateway_client.rules.secrets import mask, redact, remember_secret
from gateway_client.rules.tasks import Abilities
from gateway_client.rules.tree import REMOVE, Changes, Json, dig, mapping, sequence, string

if TYPE_CHECKING:
    from gateway_client.rules.editor.document import Document

_PATIENCE = 60
_RAW = "/api/config/raw"  # the only route that can remove a key, and that neither adds defaults nor expands `${VAR}`


class CommentsAtRiskError(ConfigError):
    """Nothing was written. With the user's consent, set `may_erase_comments` and write again."""


class RemoteSettings:
    """The server does the saving, in its own way, so every write is read back. `url` is its http(s) base."""

    def __init__(self, url: str, token: str) -> None:
        self._url, self._token = url.rstrip("/"), token
        self.may_erase_comments = False
        self._writing = asyncio.Lock()
        self._abilities: Abilities | None = None
        remember_secret(token)

    async def read(self) -> Json:
        return mapping(mask((await self._document()).data))

    async def preview(self, changes: Changes) -> str:
        from gateway_client.rules.editor.review import diff, edited

        before = await self._document()
        return diff(before, edited(before, apply(before.data, changes)))

    async def write(self, changes: Changes) -> None:
        from gateway_client.rules.editor.review import edited, refusal

        async with self._writing:
            keeps_comments = (await self.abilities()).modern
            before = await self._document()
            wanted = apply(before.data, changes)
            if same(before.data, wanted):
                return
            if not (keeps_comments or self.may_erase_comments) and _has_own_comments(before):
                reason = "that Hermes erases every comment in the file when it saves"
                raise CommentsAtRiskError(str(refusal(before, wanted, reason)))
            await self._request("PUT", _RAW, json={"yaml_text": edited(before, wanted).source})
            stored, defaults = (await self._document()).data, (await self.abilities()).defaults
        # The server leaves out a value that equals its default.
        lost = [
            dotted(path)
            for path, _, new in differences(before.data, wanted)
            if not same(dig(stored, *path), None if new is REMOVE else new)
            and not (dig(stored, *path) is None and same(dig(defaults, *path), new))
        ]
        if lost:
            raise ConfigError(f"The remote Hermes did not store {', '.join(lost)}; an administrator may manage it")

    async def abilities(self) -> Abilities:
        if self._abilities is None:
            defaults, listed = await asyncio.gather(self.get("/api/config/defaults"), self.get("/api/model/auxiliary"))
            tasks = {string(task, "task"): task for task in sequence(listed, "tasks")}
            plugins = {
                name: {"display_name": task.get("label"), "description": task.get("hint")}
                | {"inherit_from": task.get("inherit_from")}
                for name, task in tasks.items()
                if not mapping(defaults, "auxiliary", name)
            }
            self._abilities = Abilities(defaults, plugins)
        return self._abilities

    async def get(self, path: str, **params: str | int) -> Json:
        return await self._request("GET", path, params=params)

    async def _document(self) -> Document:
        from gateway_client.rules.editor.document import Document

        text = dig(await self.get(_RAW), "yaml")
        if not isinstance(text, str):  # taking this for an empty file would have a write replace the real one
            raise GatewayError(f"{redact(self._url)} did not answer with a config.yaml")
        return await asyncio.to_thread(Document, text, "The remote config.yaml")

    async def _request(self, method: str, path: str, params: Json | None = None, json: Json | None = None) -> Json:
        import httpx

        where, headers = redact(self._url), {"X-Hermes-Session-Token": self._token}
        secure = self._url.startswith("https")  # loading certificates takes 20 ms; a proxy must not see a plain token
        try:
            async with httpx.AsyncClient(timeout=_PATIENCE, verify=secure, trust_env=secure) as client:
                response = await client.request(method, self._url + path, params=params, json=json, headers=headers)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise GatewayGoneError(f"Cannot reach {where}: {redact(str(error)) or type(error).__name__}") from None
        if response.status_code in (401, 403):
            raise RefusedError(f"{where} refused the token", response.status_code)
        if not response.is_success:
            raise RefusedError(f"{where}{path} answered HTTP {response.status_code}", response.status_code)
        try:
            return mapping(response.json())
        except ValueError:
            raise GatewayError(f"{where}{path} did not answer with JSON; is that `hermes serve`?") from None


def _has_own_comments(document: Document) -> bool:
    """Hermes ends a file that it saves with commented examples under ruled headings, and writes those anew."""
    examples = re.findall(r"^# ── (?:Security|Fallback Model) ─+\n(?:#.*\n)*", document.text, re.MULTILINE)
    return len(document.comments) > "".join(examples).count("\n")
