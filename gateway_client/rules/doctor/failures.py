"""What a call that went wrong means, whether the log told of it or a live test."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

from gateway_client.rules.doctor.case import TITLES, UPDATE, Case, Finding, names
from gateway_client.rules.doctor.gaps import schema_finding
from gateway_client.rules.doctor.outcome import Cause, Outcome, cause_of
from gateway_client.rules.lanes import Lane
from gateway_client.rules.tasks import EFFORT_KEY
from gateway_client.rules.tree import REMOVE, dig

COMPRESSION_FLOOR = 300  # Hermes raises any shorter timeout to this

_SYMPTOMS = {
    TITLES: "Sessions get no title from the model",
    "approval": "Smart approval asks you about every command",
    "compression": "Long conversations lose their middle instead of getting a summary",
    "vision": "Images cannot be described",
    "goal_judge": "/goal never sees that the goal is met",
    "background_review": "No memories or skills are saved after a turn",
    "delegation": "Subagents fail at their first call",
}
_REMEDIES = {
    Cause.LOGIN: ("no-credentials", "Connect the provider with `hermes model`, or pin the task to another."),
    Cause.KEY: ("key-rejected", "Renew the provider's key or login with `hermes model`, or pin the task to another."),
    Cause.QUOTA: ("out-of-quota", "Add credit with the provider, or pin the task to another."),
    Cause.RATE: ("rate-limited", "Wait for the limit to pass, or pin the task to another provider."),
    Cause.FIELD: ("field-rejected", "Take that field out of the task's effort or extra_body, or pin another model."),
    Cause.MISSING: ("not-found", "Check the model's name, and that the base_url ends where the API begins (/v1)."),
    Cause.SERVER: ("server-error", "Try again later, or pin the task to another provider."),
    Cause.TIMEOUT: (
        "no-answer",
        "Restart the server, or pin the task elsewhere. If it is only slow, test with `--live --wait 120`.",
    ),
    Cause.REFUSED: ("unreachable", "Start the server, correct the base_url, or pin the task elsewhere."),
    Cause.OTHER: ("call-failed", "Correct what the provider objects to, or pin the task to another."),
}
PLAIN = [rule for rule, _ in _REMEDIES.values()]  # the findings that only say how a call failed
_SCHEMA = re.compile("response_format|json_schema")


def failed_calls(case: Case) -> Iterator[Finding]:
    for name, outcome in case.outcomes.items():
        lane = case.lane(name)
        if not lane or not case.runs(lane):
            continue
        is_fallback = lane.kind == "fallback" or name != lane.name
        # Hermes recovers from less on a fallback than it did when we called the same route directly.
        refusals = (outcome.error, outcome.fallback_error, outcome.rejected if is_fallback else "")
        refusal = next((error for error in refusals if cause_of(error) == Cause.FIELD), "")
        if gap := _rejection(case, lane, outcome, refusal) if refusal else None:
            yield gap._replace(tasks=(name,))
        if outcome.cause and not (refusal == outcome.error and gap):
            rule, remedy = _REMEDIES[outcome.cause]
            symptom = (
                "This fallback will not answer when it is needed" if is_fallback else _symptom(case, lane, outcome)
            )
            # Having no model that can see is a limit of the set-up, not a failure.
            blind = name == "vision" and not lane.pinned and outcome.cause == Cause.LOGIN
            yield Finding(rule, "advice" if blind else "fault", (name,), symptom, _story(lane, outcome), remedy)


def lapses(case: Case) -> Iterator[Finding]:
    for outcome in case.lapses:
        if lane := case.task(outcome.task):
            cause = f"{_where(lane, outcome)}: {outcome.summary} ({outcome.error}). A later call logged no trouble."
            remedy = "If it happens often, pin the task to a steadier provider."
            yield Finding(
                "lapse", "advice", (lane.name,), "The task went wrong at least once in the last day", cause, remedy
            )


def unread_database(case: Case) -> Iterator[Finding]:
    if case.unread:
        symptom, remedy = "Stored titles and usage were not checked", "Run the doctor again once it can be read."
        yield Finding("unread-database", "advice", (TITLES,), symptom, f"{case.unread}.", remedy)


def retried_timeouts(case: Case) -> Iterator[Finding]:
    retries = dig(case.config, "auxiliary", "transient_retries")
    once = ("compression", TITLES, "vision") if "titles_time_out_once" in case.repairs else ("compression",)
    stuck = [lane for lane in case.tasks if (call := case.outcomes.get(lane.name)) and call.cause == Cause.TIMEOUT]
    if retries != 0 and (stuck := [lane for lane in stuck if lane.name not in once]):
        yield Finding(
            "retried-timeouts",
            "advice",
            names(stuck),
            f"Each call stalls for {(retries if isinstance(retries, int) else 2) + 1} timeouts before it moves on",
            "Hermes takes an endpoint that never answers for a passing fault, and tries it again.",
            "Set `auxiliary.transient_retries: 0`, so that a task waits only once.",
            {("auxiliary", "transient_retries"): 0},
        )


def slow_answers(case: Case) -> Iterator[Finding]:
    for lane in case.tasks:
        outcome, limit = case.outcomes.get(lane.name), timeout_of(case, lane)
        if outcome and outcome.ok and outcome.seconds and limit and outcome.seconds > limit:
            enough = max(30, math.ceil(outcome.seconds * 3))
            yield Finding(
                "too-slow",
                "fault",
                (lane.name,),
                "The task times out although its model works",
                f"{lane.route} took {outcome.seconds:.1f} s for a tiny request, and the timeout is {limit:g} s.",
                f"Raise the timeout to {enough} s, or pin a faster model.",
                {(*lane.path, "timeout"): enough},
            )


def unusable_title(case: Case) -> Iterator[Finding]:
    lane, outcome = case.task(TITLES), case.outcomes.get(TITLES)
    if lane and outcome and outcome.live and outcome.ok and not outcome.title:
        cause = f"{lane.route} answered, but with nothing that Hermes could use: it may think until it is cut off."
        yield Finding("no-title", "advice", (TITLES,), _SYMPTOMS[TITLES], cause, "Pin a model that does not reason.")


def past_fallbacks(case: Case) -> Iterator[Finding]:
    """The usage table names the model that really answered, and outlasts the log."""
    main = case.main.route.model
    for lane in case.tasks:
        if lane.route.model != main and (lane.name, main) in case.used and lane.name not in case.outcomes:
            yield Finding(
                "past-fallback",
                "fault",
                (lane.name,),
                f"The main model, {main}, has been answering and billing for this task",
                f"The task is pinned to {lane.route}, but its recorded usage is on the main model.",
                "Run `hermes-dial doctor --live` to see why that route fails.",
            )


def timeout_of(case: Case, lane: Lane) -> float | None:
    """The seconds that Hermes waits for the task; None if the setting is not a number."""
    try:
        seconds = float((case.abilities.task_defaults(lane.name) | case.block(lane))["timeout"])
    except (KeyError, TypeError, ValueError, OverflowError):
        return None
    return max(seconds, COMPRESSION_FLOOR) if lane.name == "compression" else seconds


def still_applies(case: Case, logged: Outcome) -> bool:
    """Whether a logged call was made with the settings that are in force now, as far as the log shows them."""
    lane = case.task(logged.task)
    if logged.at >= case.changed_at or lane is None:
        return lane is not None
    if logged.model != lane.route.model or (
        logged.endpoint and case.url(lane).rstrip("/") not in ("", logged.endpoint)
    ):
        return False
    if not logged.endpoint or not case.url(lane):
        known_as = ("auto", "custom", lane.route.provider)
        if logged.provider not in known_as:
            return False
    if logged.cause == Cause.FIELD:
        return bool(lane.effort or case.block(lane).get("extra_body"))
    chain = [other.route.model for other in (*case.fallbacks[:1], case.main)]
    return not logged.fallback_error or logged.fallback in chain


def _rejection(case: Case, lane: Lane, outcome: Outcome, refusal: str) -> Finding | None:
    """A refused field that a repaired Hermes would have dropped."""
    by_fallback = refusal == outcome.fallback_error
    evidence = (
        f"The fallback {outcome.fallback} says: {refusal}" if by_fallback else f"{_where(lane, outcome)}: {refusal}"
    )
    if _SCHEMA.search(refusal):
        return None if "drops_schema_in_fallbacks" in case.repairs else schema_finding(case, lane, evidence.rstrip("."))
    if "drops_fields" in case.repairs:
        return None
    is_ours = "reasoning" in refusal and lane.effort_source == "task" and lane.name == outcome.task
    is_ours = is_ours and not (lane.name == TITLES and "titles_use_schema" in case.repairs)
    return Finding(
        "rejected-fields",
        "fault",
        (lane.name,),
        _SYMPTOMS.get(outcome.task, "The task gets no answer on this route"),
        f"{evidence.rstrip('.')}. This Hermes does not drop one rejected parameter after another.",
        f"{'Leave the effort to the provider' if is_ours else 'Use a model that takes the field'}, or {UPDATE}.",
        {(*lane.path, EFFORT_KEY): REMOVE} if is_ours else {},
    )


def _symptom(case: Case, lane: Lane, outcome: Outcome) -> str:
    if outcome.fell_back:
        return f"{outcome.fallback} answers in place of {outcome.model or lane.route.model}, without a word"
    if not lane.pinned and "main" in case.outcomes and not case.outcomes["main"].ok:
        return "The main model does not answer, so every task that follows it fails"
    return _SYMPTOMS.get(lane.name, "The task fails without a word")


def _story(lane: Lane, outcome: Outcome) -> str:
    sentences = [f"{_where(lane, outcome)}: {outcome.cause} ({outcome.error})", outcome.note]
    if outcome.fallback_error:
        sentences.append(f"The fallback {outcome.fallback} failed too ({outcome.fallback_error})")
    if not outcome.live:
        sentences.append("That was its last call in Hermes's log; `hermes-dial doctor --live` tests it afresh")
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _where(lane: Lane, outcome: Outcome) -> str:
    return f"{outcome.model} at {outcome.endpoint}" if outcome.endpoint else str(lane.route)


RULES = (failed_calls, retried_timeouts, slow_answers, unusable_title, past_fallbacks, lapses, unread_database)
