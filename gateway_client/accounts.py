"""Listing, connecting and disconnecting providers through the gateway, and the config changes for an endpoint."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from gateway_client.catalogue import Catalogue
from gateway_client.errors import RefusedError, StoreError, UsageError
from gateway_client.home.meddling import config_kept, is_discovery, is_key_removal
from gateway_client.home.paths import Home
from gateway_client.rules.choice import default_route
from gateway_client.rules.providers import OPENROUTER_KEY, Provider, endpoints, read_options
from gateway_client.rules.secrets import remember_secret
from gateway_client.rules.tree import REMOVE, Changes, Json, sequence

_NOTHING_STORED = 4005


class Accounts:
    """`call` makes a request of the gateway. `local` says that the files in `home` are the gateway's."""

    def __init__(self, home: Home, call: Callable[..., Awaitable[Json]], *, local: bool) -> None:
        self._home, self._call, self.local = home, call, local

    async def providers(self, *, refresh: bool = False) -> list[Provider]:
        """All of them, connected or not. With `refresh`, Hermes asks the providers again, which can take a minute."""
        async with config_kept(self._home, is_discovery):
            return read_options(await self._call("model.options", include_unconfigured=True, refresh=refresh))

    async def save_key(self, provider: Provider, key: str) -> None:
        remember_secret(key)
        if provider.slug == "openrouter":  # which `model.save_key` does not know
            self.set_variable(OPENROUTER_KEY, key)
        else:
            async with config_kept(self._home, is_discovery):
                await self._call("model.save_key", slug=provider.slug, api_key=key)

    async def disconnect(self, provider: Provider, restart: Callable[[], Awaitable[None]]) -> None:
        """Delete the key or the sign-in that Hermes has stored. One that comes from elsewhere stays in force."""
        if provider.slug == "openrouter":  # for which `model.disconnect` reports success and leaves the key
            self.set_variable(OPENROUTER_KEY, None)
            await restart()
        try:
            async with config_kept(self._home, is_key_removal):
                await self._call("model.disconnect", slug=provider.slug)
        except RefusedError as error:
            if error.code != _NOTHING_STORED:
                raise

    def set_variable(self, name: str, value: str | None) -> None:
        """Set or remove one line of Hermes's .env.

        The gateway is not told: its `reload.env` would also drop every key that came from the shell.
        """
        import dotenv

        if not self.local:
            raise UsageError(f"{name} is kept on the remote machine: change it there, with `hermes model`")
        path = self._home.dotenv.resolve()
        try:
            if value is not None:
                remember_secret(value)
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.touch(0o600)
                path.chmod(path.stat().st_mode & 0o700)
                dotenv.set_key(path, name, value, quote_mode="auto")
            elif name in dotenv.dotenv_values(path):
                dotenv.unset_key(path, name)
        except (OSError, UnicodeDecodeError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            raise StoreError(f"Cannot save {path}: {reason}") from error


def sign_in_command(provider: Provider, home: Home) -> str:
    """What to run for a provider that takes more than a key."""
    profile = f" -p {home.path.name}" if home.path.parent.name == "profiles" else ""
    return f"hermes{profile} " + (f"auth add {provider.slug}" if provider.auth.startswith("oauth") else "model")


def key_variable(slug: str) -> str:
    """The name in .env for the key of an endpoint that we add."""
    return "ENDPOINT_" + slug.upper().replace("-", "_") + "_KEY"


def endpoint_addition(slug: str, name: str, url: str, *, keyed: bool) -> Changes:
    entry = {"name": name, "base_url": url} | ({"key_env": key_variable(slug)} if keyed else {})
    return {("providers", slug): entry}


def endpoint_removal(catalogue: Catalogue, provider: Provider) -> Changes:
    config = catalogue.config
    if catalogue.canonical(default_route(config)).provider == provider.slug:
        raise UsageError(f"{provider.name} has your default model. Pick another with the global scope first.")
    entry = next((endpoint.entry for endpoint in endpoints(config) if endpoint.slug == provider.slug), None)
    if entry in (listed := sequence(config, "custom_providers")):
        return {("custom_providers", listed.index(entry)): REMOVE}
    return {("providers", provider.slug): REMOVE}
