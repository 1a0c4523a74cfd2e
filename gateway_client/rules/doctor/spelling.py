"""Names and values that Hermes cannot read, and passes over without a word."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from gateway_client.rules.changes import Copy, dotted
from gateway_client.rules.doctor.case import TITLES, Case, Finding
from gateway_client.rules.doctor.failures import timeout_of
from gateway_client.rules.effort import LEVELS, NONE, read_level
from gateway_client.rules.lanes import written_route
from gateway_client.rules.providers import endpoints
from gateway_client.rules.tasks import EFFORT_KEY, ROUTE_KEYS
from gateway_client.rules.tree import REMOVE, Changes, KeyPath, dig, mapping, string

# What Hermes takes although its defaults and its registry leave them out.
_OTHER_KEYS = (*ROUTE_KEYS, EFFORT_KEY, "extra_body", "fallback_chain", "timeout", "enabled")
_OTHER_PROVIDERS = ("custom", "moa", "openrouter", "openai", "codex", "ollama", "vllm", "llamacpp", "llama.cpp")


def nulls(case: Case) -> Iterator[Finding]:
    for lane in case.tasks:
        block = case.block(lane)
        if empty := [key for key in ("provider", "model", "base_url", "api_key") if block.get(key, "") is None]:
            yield Finding(
                "null-value",
                "fault",
                (lane.name,),
                "The task fails, or the main model answers in its place",
                f"Hermes reads a null `{'` or `'.join(empty)}` as the word None.",
                'Delete the line, or write "".',
                {(*lane.path, key): REMOVE for key in empty},
            )


def task_names(case: Case) -> Iterator[Finding]:
    known = case.abilities.task_names({})
    for name, block in mapping(case.config, "auxiliary").items():
        path = ("auxiliary", name)
        if name in known and block and not isinstance(block, dict):
            cause = f"{dotted(path)} is a single value, where Hermes expects a block with provider and model."
            remedy = "Write `provider:` and `model:` on lines of their own beneath it."
            yield Finding("not-a-block", "fault", (name,), "The task's setting has no effect", cause, remedy)
        elif name not in known and _is_set(block):
            meant = _closest(name, known) or (TITLES if name in ("title", "titles") else None)
            yield Finding(
                "unknown-task",
                "fault" if meant else "advice",
                (str(name),),
                "These settings have no effect" + (f", and {meant} does not get them" if meant else ""),
                f"Neither this Hermes nor an enabled plugin has a task named {name}.",
                f"Rename the block to {meant}." if meant else "Remove the block, or enable the plugin that it is for.",
                _renamed(case, path, meant) if meant else {},
            )


def key_names(case: Case) -> Iterator[Finding]:
    for lane in case.tasks:
        known = [*case.abilities.task_defaults(lane.name), *_OTHER_KEYS]
        for key in case.block(lane):
            if key not in known and (
                meant := EFFORT_KEY if key in ("effort", "reasoning") else _closest(key, _OTHER_KEYS, 0.8)
            ):
                symptom, cause = f"The task's {key} has no effect", f"Hermes has no such key; it reads {meant}."
                fix = _renamed(case, (*lane.path, key), meant)
                yield Finding("unknown-key", "fault", (lane.name,), symptom, cause, f"Rename it to {meant}.", fix)
        if case.block(lane).get("timeout") is not None and timeout_of(case, lane) is None:
            cause = f"`{case.block(lane)['timeout']}` is not a number, so Hermes waits 30 s."
            remedy = "Write the seconds as a bare number."
            yield Finding("bad-timeout", "fault", (lane.name,), "The task's timeout has no effect", cause, remedy)


def provider_names(case: Case) -> Iterator[Finding]:
    own = [endpoint.slug for endpoint in endpoints(case.config)]
    known = [*own, *case.models, *case.providers, *_OTHER_PROVIDERS]
    for lane in case.lanes[1:]:
        block = case.block(lane)
        provider, model = written_route(block)
        defined = case.endpoint(provider)
        if lane.kind == "delegation" and string(block, "provider").strip().lower() == "auto":
            cause = "Unlike a task, delegation takes `auto` for the name of a provider."
            fix = {(*lane.path, "provider"): REMOVE}
            yield Finding("unknown-provider", "fault", (lane.name,), "Subagents do not start", cause, "Remove it.", fix)
        elif not provider or not lane.enabled or lane.endpoint or "${" in provider + model:
            continue
        elif not defined and provider.lower() not in known and case.providers:
            meant = _closest(provider, [*known, "auto"])
            yield Finding(
                "unknown-provider",
                "fault" if meant else "advice",
                (lane.name,),
                "The task fails, and Hermes asks for an API key that does not exist",
                f"Neither Hermes nor config.yaml defines a provider named {provider}.",
                f"Write {meant}." if meant else "Define it under `providers`, or pin the task to another.",
                # Only towards the user's own: a guess must not send their text to a company they never chose.
                {(*lane.path, "provider"): meant} if meant in (*own, "auto") else {},
            )
        elif (
            defined
            and model not in (listed := case.models.get(defined.slug, ()))
            and (meant := _closest(model, listed))
        ):
            symptom, cause = "The task may fail with 404", f"{provider} does not list {model}, but it lists {meant}."
            yield Finding("unknown-model", "advice", (lane.name,), symptom, cause, "Check the model's spelling.")


def efforts(case: Case) -> Iterator[Finding]:
    written: list[tuple[str, KeyPath]] = [("main", ("agent", EFFORT_KEY))]
    written += [
        ("main", ("agent", "reasoning_overrides", k)) for k in mapping(case.config, "agent", "reasoning_overrides")
    ]
    written += [(lane.name, (*lane.path, EFFORT_KEY)) for lane in case.lanes[1:]]
    for name, path in written:
        word = dig(case.config, *path)
        if word not in (None, "") and not read_level(word, modern=case.abilities.modern):
            meant = NONE if str(word).lower() in ("off", "no") else _closest(word, (NONE, *LEVELS))
            yield Finding(
                "unknown-effort",
                "fault",
                (name,),
                "The provider gets no such effort, and thinks as much as it likes",
                f"{dotted(path)} is `{word}`, which is not a level, so Hermes ignores it.",
                f"Write {meant}." if meant else f"Remove it, or write one of {NONE}, {', '.join(LEVELS)}.",
                {path: meant or REMOVE},
            )
    for lane in case.lanes:
        if lane.kind != "moa" and lane.enabled and read_level(lane.ignored) and EFFORT_KEY in case.block(lane):
            reason = next((note for note in reversed(lane.notes) if note.startswith("Effort")), "Hermes ignores it")
            symptom = f"The provider gets {lane.effort or 'no effort'} instead of {lane.ignored}"
            fix = {(*lane.path, EFFORT_KEY): REMOVE} if lane.kind == "task" else {}
            yield Finding("ignored-effort", "advice", (lane.name,), symptom, f"{reason}.", "Remove the setting.", fix)


def _closest(word: object, known: Iterable[str], likeness: float = 0.75) -> str | None:
    return next(iter(get_close_matches(str(word).lower(), list(known), 1, likeness)), None)


def _is_set(block: object) -> bool:
    """As opposed to the placeholders that another version of Hermes wrote."""
    return bool(any(written_route(block)) or string(block, EFFORT_KEY) or dig(block, "enabled") is False)


def _renamed(case: Case, path: KeyPath, name: str) -> Changes:
    """Nothing if that would overwrite a setting."""
    target = (*path[:-1], name)
    return {target: Copy(path), path: REMOVE} if dig(case.config, *target) in (None, "", "auto") else {}


RULES = (nulls, task_names, key_names, provider_names, efforts)
