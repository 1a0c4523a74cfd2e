"""Time hermes-dial from the outside, and print the figures as Markdown."""

from __future__ import annotations

import argparse
import signal
import socket
import sys

from benchmarks import race, scale
from benchmarks.report import machine
from benchmarks.uis import INK, OURS


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("which", nargs="?", choices=("race", "scale"), default="race", help="default: race")
    parser.add_argument("--quick", action="store_true", help="one short round")
    parser.add_argument("--alone", action="store_true", help="race without Ink, to see what a change does")
    args = parser.parse_args()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        parser.error("this needs a network namespace that has only loopback; scripts/bench makes one")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwind, so that no UI is left running

    if args.which == "race":
        tables, errors = race.race(race.QUICK if args.quick else race.FULL, (OURS,) if args.alone else (INK, OURS))
    else:
        tables, errors = scale.scale(rounds=1 if args.quick else 3)
    print(tables, machine(), sep="\n")
    for error in errors:
        print(f"FAILED {error}", file=sys.stderr)
    return 1 if errors else 0


sys.exit(main())
