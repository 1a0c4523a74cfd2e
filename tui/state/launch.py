"""What a run starts with, from the command line or from what `hermes --tui` puts into the environment."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gateway_client.rules.choice import Choice, check_route
from gateway_client.rules.effort import parse_level


class Launch(NamedTuple):
    choice: Choice = Choice()
    resume: str | None = None  # an id or a title; empty for the latest
    prompt: str = ""
    attachments: tuple[Path, ...] = ()


def read_launch(args: Namespace, env: Mapping[str, str]) -> Launch:
    if args.model or args.provider:
        provider, model = args.provider or "", args.model or ""
    else:
        provider, model = (
            env.get("HERMES_TUI_PROVIDER", ""),
            env.get("HERMES_MODEL") or env.get("HERMES_INFERENCE_MODEL", ""),
        )
    choice = Choice(provider.strip(), model.strip(), None if args.reasoning is None else parse_level(args.reasoning))
    check_route(choice.route)
    resume = "" if args.latest else args.resume
    if args.prompt is not None:
        return Launch(choice, resume, args.prompt)
    image = env.get("HERMES_TUI_IMAGE")
    return Launch(
        choice,
        env.get("HERMES_TUI_RESUME") or None if resume is None else resume,
        env.get("HERMES_TUI_QUERY", ""),
        (Path(image).expanduser(),) if image else (),
    )
