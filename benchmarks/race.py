"""hermes-dial beside the Ink UI of Hermes 0.19: the same gateway, provider, terminal and keys."""

from __future__ import annotations

import subprocess
import sys
from typing import NamedTuple

from benchmarks.driver import Driver, launched
from benchmarks.report import Samples, number, ratio, table
from benchmarks.terminal import keystrokes
from benchmarks.uis import HERMES_TUI, INK, OURS, UI
from benchmarks.workload import DIAL, TARGET_MODEL, environment, markdown, model_ids, scratch_home
from gateway_client.demo.sandbox import Sandbox

FEW, MANY = 50, 5000  # models
STREAM_RATE = 40_000  # characters a second, in 64-character deltas


class Plan(NamedTuple):
    rounds: int
    launches: int
    keys: int  # presses in a series
    turns: int  # of 8 KB, after the three that are timed


FULL = Plan(rounds=3, launches=3, keys=40, turns=40)
QUICK = Plan(rounds=1, launches=2, keys=20, turns=0)


class Target(NamedTuple):
    measure: str
    times: float  # Ink's figure over ours
    p95: bool = False


TYPING = Target("Launch → prompt accepts typing (ms)", 3)
PICKER = Target("Launch → picker lists providers (ms)", 4)
HOOKED = Target("The same through `hermes --tui` (ms)", 1.5)
OPEN = Target(f"Open the picker, {FEW} models (ms)", 4)
OPEN_MANY = Target(f"Open the picker, {MANY:,} models (ms)", 4)
FILTER = Target(f"Filter key → repaint, {MANY:,} models (ms)", 2, p95=True)
ARROW = Target(f"Arrow key → repaint, {MANY:,} models (ms)", 1)
STREAM = Target("200 KB reply, UI CPU (ms)", 4)
ECHO = Target("Key echo while streaming (ms)", 20, p95=True)
IDLE = Target("Memory, idle (MiB)", 2.2)
LONG = Target(f"Memory after {FULL.turns + 3} long turns (MiB)", 8)
KEYS = Target("Keystrokes to switch model and effort", 3)
TARGETS = (TYPING, PICKER, HOOKED, OPEN, OPEN_MANY, FILTER, ARROW, STREAM, ECHO, IDLE, LONG, KEYS)


def race(plan: Plan, uis: tuple[UI, ...] = (INK, OURS)) -> tuple[str, list[str]]:
    """The tables, and what went wrong."""
    samples, errors = {INK: Samples(), OURS: Samples()}, []
    for round_ in range(plan.rounds):
        for models in (FEW, MANY):
            for ui in uis[:: -1 if round_ % 2 else 1]:  # they take turns, so that drift hits both alike
                print(f"Round {round_ + 1} of {plan.rounds}: {ui.name}, {models} models", file=sys.stderr)
                try:
                    _lap(ui, plan, models, samples[ui])
                except (TimeoutError, LookupError) as error:
                    errors.append(f"{ui.name}, {models} models: {error}")
    return _tables(samples[INK], samples[OURS]), errors


def _lap(ui: UI, plan: Plan, models: int, samples: Samples) -> None:
    with scratch_home(models) as sandbox:
        with launched(ui, sandbox) as driver:
            samples.add("Launch → agent ready, new home (ms)", driver.since_launch(ui.ready))
            driver.become_calm()
            if models == FEW:
                _idle(driver, samples)
            _picker(driver, plan, models, samples)
            if models == FEW:
                _switch(driver, samples)
                _chat(driver, plan, samples)
        if models == FEW:
            _launches(ui, plan, sandbox, samples)


def _idle(driver: Driver, samples: Samples) -> None:
    before = driver.cpu().ui
    driver.term.pause(5)
    samples.add("Idle for 5 s, UI CPU (ms)", driver.cpu().ui - before)
    samples.add(IDLE.measure, driver.memory().ui)
    samples.add("Memory, idle, with launcher and gateway (MiB)", driver.memory().total)


def _picker(driver: Driver, plan: Plan, models: int, samples: Samples) -> None:
    ui, term, size = driver.ui, driver.term, f"{models:,} models (ms)"
    samples.add(f"Open the picker, {size}", driver.timed(ui.open_picker, ui.picker_shown))
    driver.close(ui.picker_shown)
    samples.add(f"Open the picker again, {size}", driver.timed(ui.open_picker, ui.picker_shown))
    term.type(ui.open_list)
    term.wait(ui.list_shown)
    term.pause(0.2)
    samples.add(f"Arrow key → repaint, {size}", *(driver.repaint("<down>") for _ in range(plan.keys)))
    samples.add(f"Filter key → repaint, {size}", *driver.filter_keys(plan.keys, model_ids(models)[-1]))
    driver.close(ui.list_shown)


def _switch(driver: Driver, samples: Samples) -> None:
    for step in driver.ui.switch:
        duration = driver.timed(step.keys, step.wait, check=step.timed)
        if step.timed:
            samples.add("Enter → switch confirmed (ms)", duration)
    samples.add(KEYS.measure, sum(len(keystrokes(step.keys)) for step in driver.ui.switch))
    driver.finish(driver.ask(""))
    turn = driver.provider.turns[-1]
    if (turn.provider, turn.model) != ("borealis", TARGET_MODEL):
        raise LookupError(f"after the switch, the request went to {turn.model} on {turn.provider}")
    samples.add("Requests after the switch that carry the chosen effort (%)", 100 * (turn.effort == "high"))


def _chat(driver: Driver, plan: Plan, samples: Samples) -> None:
    samples.add("Key echo, idle (ms)", *driver.echo(20))
    before, written = driver.cpu(), len(driver.term.raw)
    samples.add("200 KB reply, last byte → end drawn (ms)", driver.finish(driver.ask(markdown(200_000), STREAM_RATE)))
    driver.term.pause(0.5)  # a final layout belongs to the reply
    samples.add(STREAM.measure, driver.cpu().ui - before.ui)
    samples.add("200 KB reply, CPU with gateway (ms)", driver.cpu().total - before.total)
    samples.add("200 KB reply, terminal output (KiB)", (len(driver.term.raw) - written) / 1024)

    marker = driver.ask(markdown(int(STREAM_RATE * (plan.keys * 0.1 + 1))), STREAM_RATE)
    samples.add(ECHO.measure, *driver.echo(plan.keys))
    driver.finish(marker)
    for _ in range(plan.turns):
        driver.finish(driver.ask(markdown(8000), reasoning="Weighing the options. " * 20))
    if plan.turns:
        driver.term.pause(0.5)
        samples.add(LONG.measure, driver.memory().ui)


def _launches(ui: UI, plan: Plan, sandbox: Sandbox, samples: Samples) -> None:
    def launch(ui: UI) -> tuple[float, float]:
        with launched(ui, sandbox) as driver:
            typing = driver.until_typing()
            driver.term.type("<ctrl+u>" + ui.open_picker)
            return typing, driver.since_launch(ui.picker_shown)

    if ui is OURS:
        subprocess.run([DIAL, "install"], env=environment(sandbox), check=True, stdout=subprocess.DEVNULL)
    for _ in range(plan.launches):
        typing, picker = launch(ui)
        samples.add(TYPING.measure, typing)
        samples.add(PICKER.measure, picker)
        if ui is OURS:
            typing, picker = launch(ui._replace(command=HERMES_TUI))
        samples.add("Launch → prompt accepts typing, through `hermes --tui` (ms)", typing)
        samples.add(HOOKED.measure, picker)


def _tables(ink: Samples, ours: Samples) -> str:
    def row(measure: str, p95: bool) -> list[str]:
        theirs, mine = ink.figure(measure, p95=p95), ours.figure(measure, p95=p95)
        label = measure.replace(" (", ", p95 (") if p95 else measure
        return [label, number(theirs), number(mine), "-" if measure.endswith("(%)") else ratio(theirs, mine)]

    def verdict(target: Target) -> list[str]:
        theirs, mine = ink.figure(target.measure, p95=target.p95), ours.figure(target.measure, p95=target.p95)
        return [
            f"{target.times:g}x",
            "-" if not theirs or not mine else "yes" if theirs >= mine * target.times else "no",
        ]

    head = ["Measure", INK.name, OURS.name, "Ratio"]
    targeted = {(target.measure, target.p95) for target in TARGETS}
    others = [
        row(measure, p95)
        for measure in {**ink, **ours}
        for p95 in ((False, True) if "key" in measure.lower().split() else (False,))
        if (measure, p95) not in targeted
    ]
    main = [row(target.measure, target.p95) + verdict(target) for target in TARGETS]
    return table([*head, "Target", "Met"], main) + "\n" + table(head, others)
