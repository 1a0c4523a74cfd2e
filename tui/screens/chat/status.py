"""The status bar's pills. Model and effort are the confirmed ones; a pick that still waits is shown apart."""

from __future__ import annotations

from collections.abc import Iterator

from gateway_client.rules.choice import Choice
from gateway_client.rules.effort import COSTLY
from gateway_client.rules.facts import tokens
from gateway_client.session.session import Session
from tui.state import wording
from widgets.rows import Tone
from widgets.status_bar import Pill

_MODEL, _EFFORT = "screen.run('switching.model')", "screen.run('switching.reasoning')"
_PHASE_TONES: dict[str, Tone] = {
    "ready": "success",
    "no agent": "warning",
    "reconnecting": "warning",
    "offline": "error",
}
_CROWDED = 0.85


def pills(session: Session, lane_fault: bool) -> Iterator[Pill]:
    dial, turns, info = session.dial, session.turns, session.live.info if session.live else {}
    route, level = dial.fallback or (dial.route, dial.effort.level)
    facts = dial.facts(route)
    if "resume" not in session.jobs.waiting or info:  # until then, all we know is the default, which may not apply
        scope = "fallback" if dial.fallback else wording.route_scope(dial) if route.model else ""
        yield Pill(
            str(route) if route.model else "no model", "warning" if dial.fallback else None, scope, _MODEL, shrinks=True
        )
        if route.model and facts.reasoning is not False:
            origin = "fallback" if dial.fallback else dial.effort.origin
            forgotten = level in COSTLY and dial.effort.source == "global"
            note = ", ".join(filter(None, (origin, wording.clamp(dial, route, level))))
            yield Pill(f"effort {level or 'unset'}", "warning" if forgotten else None, note, _EFFORT)
    if dial.fast:
        yield Pill("fast", action="screen.run('switching.fast')")
    if info.get("yolo"):
        yield Pill("yolo", "error", action="screen.run('conversation.yolo')")
    if turns.context_used and (size := turns.context_size or facts.context):
        share = turns.context_used / size
        yield Pill(f"{share:.0%} of {tokens(size)}", "warning" if share > _CROWDED else "quiet", optional=True)
    yield _phase(session)
    if lane_fault:
        yield Pill("! doctor", "warning", action="screen.run('menus.doctor')", right=True)
    elif turns.activity:
        yield Pill(turns.activity, "quiet", optional=True, right=True)


def _phase(session: Session) -> Pill:
    phase = session.phase
    pending = phase != "switching" and any(isinstance(what, Choice) for what in session.jobs.waiting)
    timer = f" {session.turns.seconds:.0f} s" if session.turns.running and session.turns.seconds >= 1 else ""
    return Pill(
        f"{'●' if phase == 'ready' else '○'} {phase}{timer}",
        _PHASE_TONES.get(phase, "info"),
        "switch pending" if pending else "/reconnect" if phase == "offline" else "",
        "screen.run('forwarding.reconnect')" if phase == "offline" else "",
    )
