"""Where a remote Hermes is, and the rule that its token travels unencrypted only to this machine."""

from __future__ import annotations

import ipaddress
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from gateway_client.errors import UsageError
from gateway_client.rules.secrets import remember_secret

TOKEN_VARIABLE = "HERMES_DASHBOARD_SESSION_TOKEN"


class Remote(NamedTuple):
    url: str  # the http(s) base, with no token in it
    token: str
    loopback: bool

    def __repr__(self) -> str:
        return f"Remote({self.url!r})"


def find_remote(url: str, env: Mapping[str, str]) -> Remote:
    """`url` is a server's http(s) address, or that of its WebSocket."""
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https", "ws", "wss") or parts.username or parts.password:
        raise UsageError("--connect takes an address such as http://127.0.0.1:9119 or https://hermes.example.com")
    if "token" in parse_qs(parts.query):
        raise UsageError(f"Other users can read a command line. Put the token in {TOKEN_VARIABLE}, not in the address.")
    secure, loopback = parts.scheme in ("https", "wss"), _is_loopback(host)
    if not secure and not loopback:
        raise UsageError(f"The token would travel to {host} unencrypted. Use https://, or an SSH tunnel to localhost.")
    if not (token := env.get(TOKEN_VARIABLE, "").strip()):
        raise UsageError(f"Set {TOKEN_VARIABLE} to the token that `hermes serve` was started with.")
    remember_secret(token)
    path = parts.path.rstrip("/").removesuffix("/api/ws")
    return Remote(f"{'https' if secure else 'http'}://{parts.netloc}{path}", token, loopback)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
