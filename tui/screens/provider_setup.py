"""Connecting and disconnecting providers from the picker: a question or two, then a job that shows progress."""

from __future__ import annotations

import contextlib
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from gateway_client.accounts import endpoint_addition, endpoint_removal, key_variable, sign_in_command
from gateway_client.errors import GatewayError, UsageError
from gateway_client.rules.providers import Models, Provider, free_slug, parse_key, parse_url, same_server
from gateway_client.rules.secrets import remember_secret
from gateway_client.rules.tree import Changes, mapping
from gateway_client.survey import LocalServer, Target, survey
from tui.commands.table import key_label
from tui.screens.dialogs import Question, TextPrompt, diff_lines
from widgets.spans import Line, Span

if TYPE_CHECKING:
    from collections.abc import Callable

    from tui.screens.picker import PickerScreen


class ProviderSetup:
    def __init__(self, screen: PickerScreen) -> None:
        self._screen, self._app = screen, screen.app
        self._workspace, self._models = screen.app.workspace, screen.picker.models

    async def connect(self, provider: Provider) -> None:
        if provider.auth == "api_key" and provider.key_env:
            where = f"It is saved as {provider.key_env} in Hermes's .env, which only you can read."
            return await self._ask_key(provider.name, where, partial(self._save_key, provider))
        body: list[Line] = [
            f"{provider.name} takes more than a key. In another terminal, run:",
            "",
            Span(f"  {sign_in_command(provider, self._workspace.home)}", "accent"),
            "",
            Span(f"Then press {key_label('picker.refresh')} in the picker.", "muted"),
        ]
        return await self._app.open(Question(f"Connect {provider.name}", body, {}))

    async def add_endpoint(self) -> None:
        def check(text: str) -> None:
            url = parse_url(text)
            if known := next((p for p in self._models.catalogue.connected if same_server(p.url, url)), None):
                raise UsageError(f"That is already listed, as {known.name}.")

        body = [Span("The base URL of an OpenAI-compatible API, such as http://localhost:8000/v1", "muted")]
        prompt = TextPrompt("Add an endpoint", body, prompt="URL: ", check=check)
        await self._app.open(prompt, lambda text: self._try_endpoint(parse_url(text), "") if text else None)

    def add_local_server(self, server: LocalServer) -> None:
        self._screen.work(f"Adding {server.name}…", self._save_endpoint(server.name, server.url, "", server.models))

    async def disconnect(self, provider: Provider) -> None:
        changes: Changes = {}
        body: list[Line] = ["This deletes the key or the sign-in that Hermes has stored for it."]
        if provider.endpoint:
            changes = endpoint_removal(self._models.catalogue, provider)
            diff = await self._workspace.settings.preview(changes)
            body = [
                "This removes it from config.yaml. `hermes-dial config undo` brings it back.",
                "",
                *diff_lines(diff),
            ]
        if provider.slug == self._screen.picker.current.provider:
            body.insert(0, Span("It is in use now: pick another model afterwards.", "warn"))

        def answered(agreed: bool | None) -> None:
            if agreed:
                self._screen.work(f"Disconnecting {provider.name}…", self._disconnect(provider, changes))

        question = Question(f"Disconnect {provider.name}?", body, {"Keep it": False, "Disconnect": True})
        await self._app.open(question, answered)

    async def _ask_key(self, name: str, note: str, then: Callable[[str], None]) -> None:
        def answered(text: str | None) -> None:
            if text:
                remember_secret(key := parse_key(text))
                then(key)

        body = [Span(f"Paste the key. {note}", "muted")]
        await self._app.open(
            TextPrompt(f"Key for {name}", body, prompt="Key: ", masked=True, check=parse_key), answered
        )

    def _save_key(self, provider: Provider, key: str) -> None:
        async def save() -> None:
            await self._models.accounts.save_key(provider, key)
            await self._models.refresh()
            if not self._is_connected(provider):
                reason = self._models.problem or "it may need more than a key; run `hermes model`"
                raise GatewayError(f"The key is saved, but Hermes does not list {provider.name}: {reason}")
            self._screen.enter_provider(provider.slug)

        self._screen.work(f"Saving the key for {provider.name}…", save())

    def _try_endpoint(self, url: str, key: str) -> None:
        host = urlsplit(url).netloc

        async def attempt() -> None:
            answers = survey(self._workspace.home, self._workspace.env, [Target(url, key)])
            async with contextlib.aclosing(answers):
                answer = await anext((answer async for answer in answers if answer.url), None)
            if answer and answer.wants_key and self._app.screen is self._screen:
                note = "It refused that one." if key else "It is saved in Hermes's .env, which only you can read."
                await self._ask_key(host, note, partial(self._try_endpoint, url))
            elif not answer or answer.problem:
                raise UsageError(f"{url} was not added: {answer.problem if answer else 'it could not be asked'}.")
            else:
                await self._save_endpoint(host, url, key, answer.models)

        self._screen.work(f"Asking {host} for its models…", attempt())

    async def _save_endpoint(self, name: str, url: str, key: str, models: Models) -> None:
        workspace = self._workspace
        slug = free_slug(name, {*self._models.catalogue.providers, *mapping(await workspace.reload(), "providers")})
        changes = endpoint_addition(slug, name, url, keyed=bool(key))
        await workspace.settings.preview(changes)  # a config that cannot be changed must not leave a key behind
        if key:
            self._models.accounts.set_variable(key_variable(slug), key)
        await workspace.settings.write(changes)
        if key:
            await workspace.restart_gateway()
        await self._models.learn_served(url, models)
        await workspace.reload()
        self._screen.enter_provider(slug)

    async def _disconnect(self, provider: Provider, changes: Changes) -> None:
        if changes:
            await self._workspace.settings.write(changes)
            await self._workspace.reload()
        else:
            session = self._workspace.session
            restart = session.restart if session else self._workspace.restart_gateway
            await self._models.accounts.disconnect(provider, restart)
            await self._models.refresh()
        if self._is_connected(provider):
            reason = self._models.problem or "Hermes finds a key elsewhere: in your shell, config.yaml or another tool"
            raise GatewayError(f"{provider.name} is still connected. {reason}.")
        self._screen.say(Span(f"{provider.name} is disconnected.", "good"))

    def _is_connected(self, provider: Provider) -> bool:
        return any(other.slug == provider.slug for other in self._models.catalogue.connected)
