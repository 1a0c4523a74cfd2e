"""Which Hermes the command line means: the demo's, a remote one, or the user's own."""

from __future__ import annotations

import contextlib
import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from gateway_client.home.install import find_hermes
from gateway_client.home.paths import find_home, remote_home
from tui.state.workspace import Workspace


@contextlib.contextmanager
def open_workspace(args: Namespace) -> Iterator[Workspace]:
    if args.demo:
        from gateway_client.demo.facts import publish_facts
        from gateway_client.demo.sandbox import open_sandbox

        with open_sandbox() as sandbox:
            publish_facts(sandbox)
            yield Workspace(sandbox.home, sandbox.cwd, sandbox.env, hermes=find_hermes(sandbox.env, sandbox.home))
        return
    env, cwd = dict(os.environ), Path(os.environ.get("HERMES_TUI_CWD", "")).absolute()
    keys_file = platformdirs.user_config_path("hermes-dial") / "keys.toml"
    if args.connect:
        from gateway_client.wire.remote import find_remote

        remote = find_remote(args.connect, env)
        yield Workspace(remote_home(remote.url), cwd, env, remote=remote, keys_file=keys_file)
    else:
        home = find_home(env, args.profile)
        hermes = None if args.command in ("install", "uninstall") else find_hermes(env, home)
        yield Workspace(home, cwd, env, hermes=hermes, keys_file=keys_file)
