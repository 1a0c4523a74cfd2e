"""Settings that do not do what they seem to say, on any Hermes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator

from gateway_client.rules.changes import dotted
from gateway_client.rules.doctor.case import TITLES, Case, Finding, Severity, is_local, names
from gateway_client.rules.doctor.failures import COMPRESSION_FLOOR, timeout_of
from gateway_client.rules.effort import COSTLY, read_level
from gateway_client.rules.lanes import written_route
from gateway_client.rules.overrides import matching_keys
from gateway_client.rules.providers import endpoints
from gateway_client.rules.tasks import ENDPOINT_KEYS
from gateway_client.rules.tree import REMOVE, KeyPath, dig, mapping, string

EXPENSIVE = 10  # dollars per million output tokens
_FREQUENT = (TITLES, "approval", "compression")
_TAKE_A_URL = ("custom", "openai", "azure-foundry", "lmstudio", "ollama", "vllm", "llamacpp", "llama.cpp", "llama-cpp")
_OVERRIDES = ("agent", "reasoning_overrides")


def half_pins(case: Case) -> Iterator[Finding]:
    for lane in case.routable:
        block, main = case.block(lane), case.main.route
        provider, model = written_route(block)
        if bool(provider) == bool(model) or (model and block.get("base_url")) or provider == main.provider:
            continue
        remedy = f"Pin both with `hermes-dial route {lane.name} --provider P --model M`, or use --auto."
        holders = [slug for slug, models in case.models.items() if model in models]
        fix = {(*lane.path, "provider"): holders[0]} if len(holders) == 1 and main.provider not in holders else {}
        defined = case.endpoint(provider)
        if not lane.pinned:
            broken, symptom = True, "The task runs on the main model in spite of its pin"
        elif model:
            broken, symptom = bool(fix), f"{model} is asked of whichever provider is the main one, now {main.provider}"
        elif lane.endpoint or (defined and not (defined.entry.get("model") or defined.entry.get("default_model"))):
            broken = main.model not in case.models.get(provider, ())
            symptom = f"{provider} is asked for the main model, {main.model}"
        else:
            broken, symptom = False, f"Hermes chooses which model of {provider} runs this task"
        cause = f"Half a pin: the task has a {'model but no provider' if model else 'provider but no model'}."
        yield Finding("half-pin", "fault" if broken else "advice", (lane.name,), symptom, cause, remedy, fix)


def leftovers(case: Case) -> Iterator[Finding]:
    for lane in case.routable:
        block = case.block(lane)
        (provider, model), url = written_route(block), string(block, "base_url").strip()
        defined, has_key = case.endpoint(provider), bool(block.get("api_key") or block.get("key_env"))
        clear = {(*lane.path, key): REMOVE for key in ENDPOINT_KEYS if block.get(key)}
        if provider.lower() in _TAKE_A_URL or (defined and defined.url.rstrip("/") == url.rstrip("/")):
            continue
        if url and provider:
            # With one of Hermes's own providers it may be a proxy that the user wants, so that is left to them.
            severity: Severity = "fault" if defined or has_key else "advice"
            symptom = f"Requests meant for {provider} go to {url}"
            if defined and not has_key and not case.abilities.modern:
                symptom = f"After an update of Hermes, requests and the key for {provider} will go to {url}"
            cause = "A leftover base_url and key beat the provider." if has_key else "A base_url is left in the block."
            remedy = "Remove base_url and api_key from the task. If the URL is meant, set `provider: custom`."
            yield Finding("leftover-url", severity, (lane.name,), symptom, cause, remedy, clear if defined else {})
        elif url and not lane.endpoint and not (model and is_local(url)):
            cause = "Hermes ignores a base_url that has neither a provider nor a key beside it."
            remedy = "Remove it, or add `provider: custom` and a model."
            fix = {} if model else clear
            yield Finding("leftover-url", "fault", (lane.name,), f"{url} is never called", cause, remedy, fix)
        elif has_key and not url:
            symptom = f"The task's own key may be sent to {provider}" if provider else "The task's key is never used"
            cause = "The block has a key but no base_url, as if left over from an earlier pin."
            remedy = "Remove the key from the task, unless it belongs to its provider."
            yield Finding("leftover-key", "advice", (lane.name,), symptom, cause, remedy)


def incomplete_entries(case: Case) -> Iterator[Finding]:
    for lane in case.lanes:
        block = case.block(lane)
        if lane.kind not in ("moa", "fallback") or not block or all(written_route(block)):
            continue
        cause = f"{dotted(lane.path)} needs both a provider and a model."
        remedy = f"Complete it with `hermes-dial route {lane.name} --provider P --model M`."
        if lane.kind == "fallback":
            yield Finding("incomplete-fallback", "fault", (lane.name,), "This fallback is skipped", cause, remedy)
        else:
            symptom = "Hermes drops this MoA slot, or bills a paid model of its own choice"
            yield Finding("incomplete-moa-slot", "fault", (lane.name,), symptom, cause, remedy)


def unset_variables(case: Case) -> Iterator[Finding]:
    used = [case.endpoint(lane.route.provider) for lane in case.lanes if lane.enabled]
    blocks = [(lane.name, case.block(lane), lane.enabled) for lane in case.lanes]
    blocks += [(f"provider {e.slug}", e.entry, e in used) for e in endpoints(case.config) if e.slug != "custom"]
    for name, block, in_use in blocks:
        referenced = re.findall(r"\$\{(?:env:)?([^}]+)\}", str(block))
        for variable in dict.fromkeys([*referenced, string(block, "key_env"), string(block, "api_key_env")]):
            if re.fullmatch(r"[A-Za-z_]\w*", variable) and variable not in case.variables:
                sent = f"the text ${{{variable}}} as it stands" if variable in referenced else "no key from it"
                yield Finding(
                    "unset-variable",
                    "fault" if in_use else "advice",
                    (name,),
                    "Calls fail with 401, or go to the wrong place",
                    f"{variable} is set neither in the environment nor in Hermes's .env, so Hermes sends {sent}.",
                    f"Add a line {variable}=… to the .env beside config.yaml.",
                )


def overrides(case: Case) -> Iterator[Finding]:
    written = dig(case.config, *_OVERRIDES)
    if written and not isinstance(written, dict):
        try:
            meant = mapping(json.loads(str(written).replace("'", '"')))
        except (ValueError, RecursionError):
            meant = {}
        yield Finding(
            "override-string",
            "fault",
            ("main",),
            "No per-model effort has any effect",
            f"{dotted(_OVERRIDES)} is stored as a {'string' if isinstance(written, str) else 'list or a number'}.",
            "Write it as a mapping, one `model: level` on each line.",
            {_OVERRIDES: meant} if meant else {},
        )
    if not mapping(written):
        return
    # Matching is slow, and a key can only match a model whose last segment is the same but for dots and dashes.
    alike: dict[str, list[str]] = {}
    for model in (*(lane.route.model for lane in case.lanes), *(m for ids in case.models.values() for m in ids)):
        alike.setdefault(_stem(model), []).append(model)
    for key, level in written.items():
        matches = (matching_keys([key], model, modern=case.abilities.modern) for model in alike.get(_stem(key), ()))
        if read_level(level) and not any(next(found, None) for found in matches):
            yield Finding(
                "override-unmatched",
                "advice",
                ("main",),
                f"The effort override for {key} may never apply",
                "It matches no model that your providers list. Matching is case-sensitive and has no wildcards.",
                "Write the key exactly as the model's id, or remove it.",
            )


def local_timeouts(case: Case) -> Iterator[Finding]:
    for lane in case.tasks:
        written, waited = case.block(lane).get("timeout"), timeout_of(case, lane)
        usual = case.abilities.task_defaults(lane.name).get("timeout")
        least, enough = (COMPRESSION_FLOOR, 600) if lane.name == "compression" else (usual, usual)
        on_this_machine = is_local(case.url(lane)) or lane.route.provider == "lmstudio"
        if isinstance(written, int | float) and isinstance(least, int | float) and written < least and on_this_machine:
            yield Finding(
                "short-timeout",
                "advice",
                (lane.name,),
                "The task may time out and fall back while the local model loads or reads",
                f"Hermes waits {waited:g} s for {lane.route}, which runs on your own hardware.",
                f"Raise the timeout to {enough} s.",
                {(*lane.path, "timeout"): enough},
            )


def costs(case: Case) -> Iterator[Finding]:
    path: KeyPath = ("agent", "reasoning_effort")
    if (level := read_level(dig(case.config, *path))) in COSTLY:
        yield Finding(
            "costly-default",
            "advice",
            ("main",),
            "Even a small request is slow, and billed for long thinking",
            f"The global default effort is {level}.",
            "Run `hermes-dial effort medium`, and raise the effort for one session when a task deserves it.",
        )
    price = case.facts(case.main.route).output_price or 0
    frequent = [lane for lane in case.tasks if lane.name in _FREQUENT and not lane.pinned]
    if price >= EXPENSIVE and frequent:
        yield Finding(
            "expensive-main",
            "advice",
            names(frequent),
            "Small, frequent tasks are billed at the main model's price",
            f"They follow {case.main.route}, at ${price:g} per million output tokens.",
            "Pin them to a small model. `hermes-dial spend` shows what that would save.",
        )


def blind_vision(case: Case) -> Iterator[Finding]:
    lane = case.task("vision")
    if lane and lane.pinned and case.facts(lane.route).vision is False:
        cause = f"The catalogue says that {lane.route} takes no images."
        yield Finding("blind-vision", "advice", ("vision",), "Images cannot be described", cause, "Pin one that does.")


def _stem(model: object) -> str:
    return str(model).rpartition("/")[2].replace(".", "-")


RULES = (half_pins, leftovers, incomplete_entries, unset_variables, overrides, local_timeouts, costs, blind_vision)
