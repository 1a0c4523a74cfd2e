"""How a session's model, effort and turns are put into words."""

from __future__ import annotations

from gateway_client.rules.choice import Choice, Route, Scope, default_route
from gateway_client.rules.clamps import sent_as
from gateway_client.rules.effort import DEFAULT
from gateway_client.rules.facts import tokens
from gateway_client.session.dial import Dial
from gateway_client.session.events import Prompt, Switched, Turn

_SCOPES = {
    Scope.SESSION: "session",
    Scope.ONCE: "once, for the next prompt",
    Scope.GLOBAL: "global, saved as the default",
}


def route_scope(dial: Dial) -> str:
    if dial.plan.once and dial.plan.once.route != dial.plan.standing.route:
        return "once"
    return "default" if dial.route == dial.catalogue().canonical(default_route(dial.config)) else "session"


def clamp(dial: Dial, route: Route, level: str | None) -> str:
    """Such as `sent as max`, where we know that the provider gets another level."""
    provider = dial.catalogue().provider(route.provider)
    endpoint = bool(provider and provider.endpoint)
    if level is None:
        return "sent as medium" if endpoint and dial.modern else ""
    sent = sent_as(route, level, endpoint=endpoint, modern=dial.modern)
    return "" if sent == level else f"sent as {sent}"


def switched(event: Switched, dial: Dial) -> str:
    parts = [str(event.route)]
    if effort := event.effort:
        notes = ["" if effort.source in ("session", "once") else effort.origin, clamp(dial, event.route, effort.level)]
        note = ", ".join(filter(None, notes))
        parts.append(f"effort {effort.level or 'unset'}" + (f" ({note})" if note else ""))
    else:
        parts.append("no reasoning control")
    if event.fast:
        parts.append("fast")
    return ("Switched to " if event.changed else "Still on ") + " · ".join([*parts, _SCOPES[event.scope]])


def turn_line(turn: Turn, dial: Dial) -> str:
    from gateway_client.spend import dollars

    facts, counted = dial.facts(turn.route), turn.tokens
    parts = [f"{turn.route} (fallback)" if turn.fallback else str(turn.route)]
    if facts.reasoning is not False:
        parts += [f"effort {turn.level or 'unset'}", clamp(dial, turn.route, turn.level)]
    parts.append(f"{turn.seconds:.1f} s")
    if counted.output:
        parts.append(
            f"{tokens(counted.output)} out" + (f", {tokens(counted.reasoning)} reasoning" if counted.reasoning else "")
        )
        if (cost := facts.cost(counted.input, counted.cached, counted.output)) is not None:
            parts.append(f"about {dollars(cost)}" if cost else "free")
    if turn.status == "interrupted":
        parts.append("interrupted")
    return " · ".join(filter(None, parts))


def waiting_line(what: Prompt | Choice | str) -> str:
    if isinstance(what, Prompt):
        return f"queued: {(what.label or what.text)[:200]}"
    return f"pending: {choice_words(what) if isinstance(what, Choice) else what}"


def choice_words(choice: Choice) -> str:
    effort = "effort as configured" if choice.effort == DEFAULT else f"effort {choice.effort}" if choice.effort else ""
    fast = {None: "", True: "fast", False: "not fast"}[choice.fast]
    return " · ".join(filter(None, (str(choice.route), effort, fast, choice.scope)))
