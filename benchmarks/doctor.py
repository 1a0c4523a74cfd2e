"""Doctor and spend on large inputs: `python -m benchmarks.doctor HERMES_PYTHON`."""

from __future__ import annotations

import contextlib
import json
import sqlite3
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

from gateway_client.demo.provider import Reply
from gateway_client.demo.sandbox import Sandbox, open_sandbox

_DIAL = str(Path(sys.executable).with_name("hermes-dial"))
_TASKS = ("", "title_generation", "approval", "compression", "vision")
_LOG_LINE = "{} INFO [s] agent.auxiliary_client: Auxiliary approval: using auto (atlas-large) at http://127.0.0.1/v1/\n"


def main(python: str) -> None:
    with open_sandbox() as sandbox:
        env = sandbox.env | {"HERMES_PYTHON": python}

        def measure(label: str, words: str, rounds: int = 5) -> None:
            times = []
            for _ in range(rounds):
                start = time.monotonic()
                run = subprocess.run([_DIAL, *words.split(), "--json"], env=env, capture_output=True)
                times.append(time.monotonic() - start)
                json.loads(run.stdout)  # a run that failed is no measurement
            print(f"{statistics.median(times):6.2f} s  {words}: {label}", flush=True)

        subprocess.run([python, "-c", "import hermes_state; hermes_state.SessionDB()"], env=env, check=True)
        measure("first run, which asks Hermes", "doctor", 1)
        measure("later runs", "doctor")
        measure("healthy", "doctor --live", 3)
        for first, last in ((0, 100_000), (100_000, 1_000_000)):
            _add_usage(sandbox, first, last)
            measure(f"{last:,} usage rows", "spend")
            if not first:
                line = _LOG_LINE.format(time.strftime("%Y-%m-%d %H:%M:%S,000"))
                (sandbox.home.path / "logs" / "agent.log").write_text(line * (5_000_000 // len(line)))
                measure(f"{last:,} usage rows and a full log", "doctor")
        (sandbox.home.path / "state.db").unlink()
        _pin_twenty_tasks(sandbox)
        measure("twenty pinned tasks, one endpoint hanging", "doctor --live", 3)


def _add_usage(sandbox: Sandbox, first: int, last: int) -> None:
    """Five rows a session, over 40 models."""
    now, models = time.time(), [f"model-{number}" for number in range(40)]
    sessions = [(f"s{n}", '{"max_iterations": 90}', now, f"Title {n}") for n in range(first // 5, last // 5)]
    rows = [(f"s{n // 5}", models[n // 5 % 40], _TASKS[n % 5], n % 2 / 100, now) for n in range(first, last)]
    with contextlib.closing(sqlite3.connect(sandbox.home.path / "state.db")) as database, database:
        columns = "id, model_config, started_at, title, source"
        database.executemany(f"INSERT INTO sessions ({columns}) VALUES (?, ?, ?, ?, 'tui')", sessions)
        columns = "session_id, model, task, estimated_cost_usd, last_seen, api_call_count, input_tokens, output_tokens"
        database.executemany(f"INSERT INTO session_model_usage ({columns}) VALUES (?, ?, ?, ?, ?, 3, 900, 80)", rows)


def _pin_twenty_tasks(sandbox: Sandbox) -> None:
    pins = "".join(f"  task_{n}: {{provider: {'borealis' if n else 'cirrus'}, model: m{n}}}\n" for n in range(20))
    sandbox.home.config.write_text(sandbox.home.config.read_text().replace("auxiliary:\n", f"auxiliary:\n{pins}"))
    sandbox.provider.hanging.add("cirrus")
    sandbox.provider.script = lambda request: Reply("ok", hold=threading.Event() if request.model == "m0" else None)


if __name__ == "__main__":
    main(sys.argv[1])
