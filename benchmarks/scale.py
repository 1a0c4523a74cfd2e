"""What the race leaves out, at a usual size and at ten times that. Nothing should grow faster than its job."""

from __future__ import annotations

import shutil
import subprocess
import sys
import time

from benchmarks.driver import Driver, launched
from benchmarks.report import Samples, number, ratio, table
from benchmarks.uis import OURS
from benchmarks.workload import DIAL, SHAPES, environment, fill_history, markdown, model_ids, scratch_home
from gateway_client.demo.sandbox import Sandbox

# The usual sizes.
MODELS = 5000
CONVERSATIONS = 200
MESSAGES = 2000
REPLY = 200_000
PASTE = 100_000

SUBCOMMANDS = (
    "--help",
    "effort",
    "effort high",
    "config get model",
    "config undo",
    "routing --json",
    "route compression --provider borealis --model minimax/minimax-m2.5",
    "doctor",
    "spend",
    "install",
    "uninstall",
    "-z hello",
)
# A name, the keys that open it, and what shows once it has its content.
SCREENS = (
    ("picker", "<ctrl+o>", OURS.picker_shown),
    ("effort list", "<ctrl+t>", "Keep current"),
    ("routing screen", "<f3>", r"(?s)╭─ Routing.*Compression"),
    ("doctor", "<f4>", r"(?s)╭─ Doctor.*▸"),
    ("spend screen", "/spend<enter>", r"Spend in.*calls"),
    ("conversation list", "<ctrl+r>", r"Conversation \d+"),
    ("help", "<f1>", r"(?s)╭─ [^\n]*\n.*Search:.*▸"),
)


def scale(rounds: int) -> tuple[str, list[str]]:
    """The table, and what went wrong."""
    samples, errors = {1: Samples(), 10: Samples()}, []
    for round_ in range(rounds):
        for factor, found in samples.items():
            print(f"Round {round_ + 1} of {rounds}: {factor} times the usual size", file=sys.stderr)
            with scratch_home(MODELS * factor) as sandbox:
                fill_history(sandbox, CONVERSATIONS * factor, MESSAGES * factor)
                for part in (_screens, _subcommands, _resume, _replies):
                    try:
                        part(sandbox, factor, found)
                    except (TimeoutError, LookupError) as error:
                        errors.append(f"{part.__name__[1:]}, {factor} times the usual size: {error}")
    figures = {name: [found.figure(name) for found in samples.values()] for name in samples[1]}
    rows = [[name, number(usual), number(large), ratio(large, usual)] for name, (usual, large) in figures.items()]
    return table(["Measure", "Usual", "Ten times", "Growth"], rows), errors


def _screens(sandbox: Sandbox, factor: int, samples: Samples) -> None:
    with launched(OURS, sandbox) as driver:
        samples.add("First launch, no cache → prompt accepts typing (ms)", driver.until_typing())
        driver.term.type("<ctrl+u><ctrl+o>")
        samples.add("First launch, no cache → picker lists providers (ms)", driver.since_launch(OURS.picker_shown))
        driver.term.wait(f"{MODELS * factor:,} models", 120)
        driver.close(OURS.picker_shown)
        driver.become_calm()
    with launched(OURS, sandbox) as driver:
        samples.add("Later launch → prompt accepts typing (ms)", driver.until_typing())
        driver.term.type("<ctrl+u>")
        driver.become_calm()
        samples.add("Memory, idle (MiB)", driver.memory().ui)
        for name, keys, shown in SCREENS:
            samples.add(f"Open the {name} (ms)", driver.timed(keys, shown))
            driver.close(shown)
        driver.timed(OURS.open_picker, OURS.picker_shown)
        samples.add("Open the list of models (ms)", driver.timed(OURS.open_list, OURS.list_shown))
        samples.add("Filter key → repaint (ms)", *driver.filter_keys(20, model_ids(MODELS * factor)[-1]))
        driver.close(OURS.list_shown)
        pasted = driver.term.send(f"\x1b[200~{markdown(PASTE * factor)}\x1b[201~")
        samples.add("Paste → chip (ms)", (driver.term.wait(r"\[Pasted") - pasted) * 1000)
    with launched(OURS, sandbox, "model") as driver:
        samples.add("`hermes-dial model` → picker lists providers (ms)", driver.since_launch(OURS.picker_shown))


def _subcommands(sandbox: Sandbox, factor: int, samples: Samples) -> None:
    for attempt in range(3):  # the first fills the caches
        for words in SUBCOMMANDS:
            start = time.monotonic()
            run = subprocess.run([DIAL, *words.split()], env=environment(sandbox), cwd=sandbox.cwd, capture_output=True)
            duration = (time.monotonic() - start) * 1000
            if run.returncode and not (words == "doctor" and run.stdout):  # it exits with 1 on a finding
                raise LookupError(f"hermes-dial {words}: {run.stderr.decode()}")
            if attempt:
                samples.add(f"`hermes-dial {words.partition(' --provider')[0]}` (ms)", duration)
    shutil.rmtree(sandbox.root / ".cache" / "hermes-dial")
    start = time.monotonic()
    subprocess.run([DIAL, "doctor"], env=environment(sandbox), cwd=sandbox.cwd, capture_output=True)
    samples.add("`hermes-dial doctor`, no cache (ms)", (time.monotonic() - start) * 1000)


def _resume(sandbox: Sandbox, factor: int, samples: Samples) -> None:
    last = "The last stored message"
    with launched(OURS, sandbox) as driver:
        driver.become_calm()
        before = driver.cpu().ui
        samples.add("Resume → last message shown (ms)", driver.timed("/resume Long<enter>", last))
        driver.become_calm()
        samples.add("Resume, UI CPU (ms)", driver.cpu().ui - before)
        samples.add("Memory after the resume (MiB)", driver.memory().ui)
        samples.add("Resize → reflowed (ms)", *(_resize(driver, columns) for columns in (80, 120, 100, 120)))
        samples.add("Scroll to the first message (ms)", driver.timed("<ctrl+home>", "Question 0"))
        samples.add("Page down (ms)", driver.timed("<pagedown>", r"\A(?![\s\S]*Question 0)"))


def _resize(driver: Driver, columns: int) -> float:
    driver.term.pause(0.3)
    start = time.monotonic()
    driver.term.resize(columns, driver.term.screen.lines)
    return (driver.term.wait(f"╰─{{{columns - 4}}}╯") - start) * 1000


def _replies(sandbox: Sandbox, factor: int, samples: Samples) -> None:
    for shape, make in SHAPES.items():
        with launched(OURS, sandbox) as driver:
            driver.become_calm()
            before = driver.cpu().ui
            driver.finish(driver.ask(make(REPLY * factor), rate=REPLY * factor / 5))
            driver.term.pause(0.5)
            samples.add(f"Reply of {shape}, UI CPU (ms)", driver.cpu().ui - before)
            samples.add("Memory after a reply (MiB)", driver.memory().ui)
