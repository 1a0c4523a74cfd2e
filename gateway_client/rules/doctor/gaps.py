"""Set-ups that are right as written, and fail on a Hermes that lacks a repair. These rules need no failed call."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gateway_client.rules.changes import Copy
from gateway_client.rules.doctor.case import TITLES, UPDATE, Case, Finding, is_local, names
from gateway_client.rules.doctor.outcome import Cause, cause_of
from gateway_client.rules.effort import NONE
from gateway_client.rules.lanes import Lane, written_route
from gateway_client.rules.tasks import EFFORT_KEY
from gateway_client.rules.tree import REMOVE, Changes, KeyPath, sequence, string

_LOCAL_SERVERS = ("ollama", "vllm", "llamacpp", "llama.cpp", "llama-cpp")
_FRAGMENT = re.compile(r'\s*(\{\s*("|$|#\d)|```)')


def title_fragments(case: Case) -> Iterator[Finding]:
    if "checks_titles" in case.repairs or not (lane := case.task(TITLES)):
        return
    can_stop_thinking = lane.effort != NONE and "titles_use_schema" not in case.repairs
    # A title from before the last edit counts only if nothing about the lane suggests that it has been put right.
    tested = case.outcomes[TITLES].title if TITLES in case.outcomes else ""
    unchanged = not tested and (can_stop_thinking or "titles_use_schema" in case.repairs)
    titles = [tested] + [
        title
        for title, at, model in case.titles
        if at >= case.changed_at or (unchanged and (not model or model.startswith(lane.route.model)))
    ]
    if fragments := [title for title in titles if _FRAGMENT.match(title)]:
        first_aid = "Turn reasoning off for titles, pin" if can_stop_thinking else "Pin"
        yield Finding(
            "title-fragments",
            "fault",
            (TITLES,),
            f"Session titles are JSON fragments, such as {fragments[0][:40]}",
            f"{lane.route.model} runs out of tokens in mid-answer, and this Hermes stores the piece as the title.",
            f"{first_aid} titles to a model that does not reason, or {UPDATE}.",
            {(*lane.path, EFFORT_KEY): NONE} if can_stop_thinking else {},
        )


def upgrade_switch(case: Case) -> Iterator[Finding]:
    lane = case.task(TITLES)
    if lane and case.block(lane).get("model_upgrade_enabled") is False:
        yield Finding(
            "upgrade-switch",
            "fault",
            (TITLES,),
            "A model is still called for every title",
            "This Hermes does not know `model_upgrade_enabled`, so setting it to false has no effect.",
            f"Set `enabled: false`, which turns titles off altogether, or {UPDATE}.",
            {(*lane.path, "enabled"): False},
        )


def quota_walk(case: Case) -> Iterator[Finding]:
    chain = [lane for lane in case.fallbacks if lane.route.provider != case.main.route.provider]
    if "walks_past_quota" in case.repairs or not case.following or len(chain) < 2:
        return
    first, *rest = chain
    cause = "This Hermes gives a background task one fallback, and never reaches the rest of `fallback_providers`."
    if not _out_of_quota(case, first):
        symptom = f"Background tasks will stop if the main model and {first.route} both run out of quota"
        remedy = f"Keep the most dependable fallback first, or {UPDATE}."
        yield Finding("quota-walk", "advice", names(case.following), symptom, cause, remedy)
        return
    sound = next((lane for lane in rest if lane.name not in case.outcomes or case.outcomes[lane.name].ok), None)
    yield Finding(
        "quota-walk",
        "fault",
        (*names(case.following), first.name),
        "Background tasks stop whenever the main model runs out of quota",
        f"The first fallback, {first.route}, is out of quota. {cause}",
        f"Move {sound.route if sound else 'a fallback that works'} to the front, or {UPDATE}.",
        {first.path: Copy(sound.path), sound.path: Copy(first.path)} if sound else {},
    )


def structured_output(case: Case) -> Iterator[Finding]:
    """DeepSeek is known to refuse a JSON schema. Any other route shows it only when it is called."""
    if "drops_schema_in_fallbacks" in case.repairs:
        return
    for lane in case.tasks:
        own_schema = string(case.block(lane), "extra_body", "response_format", "type") == "json_schema"
        if not own_schema and not (lane.name == TITLES and "titles_use_schema" in case.repairs):
            continue
        path = [] if "drops_schema" in case.repairs else [(lane.route.provider, case.url(lane))]
        for entry in sequence(case.block(lane), "fallback_chain"):
            path.append((string(entry, "provider"), string(entry, "base_url")))
        path += [(other.route.provider, case.url(other)) for other in ([case.main] if lane.pinned else case.fallbacks)]
        if any(provider == "deepseek" or "api.deepseek.com" in url for provider, url in path):
            yield schema_finding(case, lane, "DeepSeek answers a request for a JSON schema with HTTP 400")


def schema_finding(case: Case, lane: Lane, evidence: str) -> Finding:
    own = bool(string(case.block(lane), "extra_body", "response_format", "type"))
    remedy = "Remove `response_format` from the task's extra_body" if own else "Keep that provider off the task's path"
    return Finding(
        "structured-output",
        "fault",
        (lane.name,),
        "The task gets no answer on a route that rejects structured output",
        f"{evidence}. This Hermes does not try again without the schema.",
        f"{remedy}, or {UPDATE}.",
        {(*lane.path, "extra_body", "response_format"): REMOVE} if own else {},
    )


def xai_token(case: Case) -> Iterator[Finding]:
    if "refreshes_xai" not in case.repairs and case.main.route.provider == "xai-oauth" and case.following:
        yield Finding(
            "xai-token",
            "fault",
            names(case.following),
            "Background tasks fail each time the xAI token expires, while chat goes on",
            "xAI answers an expired token with 403 bad-credentials. This Hermes renews it only for a pinned task.",
            f"Pin the tasks to xai-oauth, or {UPDATE}.",
            _pinned_to_main(case, case.following),
        )


def key_cmd(case: Case) -> Iterator[Finding]:
    if "key_cmd_in_tasks" in case.repairs:
        return
    for lane in (case.main, *case.routable):
        defined = None if lane.endpoint else case.endpoint(lane.route.provider)
        if not defined or not defined.entry.get("key_cmd"):
            continue
        if "key_cmd" not in case.repairs and not (defined.entry.get("api_key") or defined.entry.get("key_env")):
            yield Finding(
                "key-cmd",
                "fault",
                (lane.name,),
                f"Every call to {defined.slug} gets a silent 401",
                "This Hermes does not know `key_cmd`, and sends a placeholder instead of the token.",
                f"Put a token in Hermes's .env and name it in the provider's `key_env`, or {UPDATE}.",
            )
        elif "key_cmd" in case.repairs and lane in case.following:
            yield Finding(
                "key-cmd",
                "fault",
                (lane.name,),
                "Chat works, but background tasks crash or get a silent 401",
                f"{defined.slug} uses `key_cmd`, and this Hermes hands tasks on auto the command instead of its token.",
                f"Pin the tasks to {defined.slug}, or {UPDATE}.",
                _pinned_to_main(case, [lane]),
            )


def local_ollama(case: Case) -> Iterator[Finding]:
    for lane in case.tasks:
        block = case.block(lane)
        (provider, model), url = written_route(block), string(block, "base_url").strip()
        has_key = any(block.get(key) for key in ("api_key", "key_env", "api_key_env"))
        is_server = provider.lower() in _LOCAL_SERVERS and not case.endpoint(provider)
        lacks_v1 = bool(re.fullmatch(r"\w+://[^/]+/?", url))
        if not url or (is_server and "local_ollama" in case.repairs):
            continue
        if is_server and not has_key:
            cause = f"This Hermes takes `{provider}` for a hosted provider, and asks for an API key instead."
        elif not provider and model and not has_key and is_local(url):
            cause = "Hermes ignores a base_url that has neither a provider nor a key beside it."
        elif lacks_v1 and (is_server or url.rstrip("/").endswith(":11434")):
            cause = "Hermes adds no /v1 to this URL, and the server answers 404 without it."
        else:
            continue
        fix: dict[KeyPath, object] = {(*lane.path, "provider"): "custom"}
        fix |= {(*lane.path, "base_url"): url.rstrip("/") + "/v1"} if lacks_v1 else {}
        # With no key of its own, a custom endpoint is sent OPENAI_API_KEY.
        fix |= {} if has_key else {(*lane.path, "api_key"): "none"}
        symptom = f"The local server at {url} never answers this task"
        remedy = "Use `provider: custom`, with a base_url that ends in /v1 and a key, if only a placeholder."
        yield Finding("local-ollama", "fault", (lane.name,), symptom, cause, remedy, fix)


def nous_login(case: Case) -> Iterator[Finding]:
    for lane in (case.main, *case.routable):
        outcome = case.outcomes.get(lane.name)
        refused = outcome is not None and outcome.cause in (Cause.LOGIN, Cause.KEY)
        works = outcome is not None and outcome.ok and outcome.live
        if lane.route.provider != "nous" or works or (case.nous_login and not refused):
            continue
        cause = "The Nous login is missing or has expired."
        remedy = "Log in again with `hermes auth add nous`, or pin the task to another provider."
        if lane.name == "goal_judge" and "names_dead_login" not in case.repairs:
            symptom = "/goal reports only a judge error, and never sees that the goal is met"
            cause += " This Hermes blames a NOUS_API_KEY, which is not the problem."
            yield Finding("goal-judge-login", "fault", (lane.name,), symptom, cause, remedy)
        else:
            yield Finding("nous-login", "fault", (lane.name,), "Nous never answers these tasks", cause, remedy)


def _out_of_quota(case: Case, fallback: Lane) -> bool:
    if tested := case.outcomes.get(fallback.name):
        return tested.cause == Cause.QUOTA
    stopped = (outcome for outcome in case.outcomes.values() if outcome.fallback == fallback.route.model)
    return any(cause_of(outcome.fallback_error) == Cause.QUOTA for outcome in stopped)


def _pinned_to_main(case: Case, lanes: list[Lane]) -> Changes:
    return {(*lane.path, key): value for lane in lanes for key, value in case.main.route._asdict().items()}


RULES = (title_fragments, upgrade_switch, quota_walk, structured_output, xai_token, key_cmd, local_ollama, nous_login)
