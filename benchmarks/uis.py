"""How to drive each UI. Keys are text with <names> from `terminal.KEYS`; other strings are regexes for the screen."""

from __future__ import annotations

from typing import NamedTuple

from benchmarks.workload import DIAL, HERMES_BIN


class Step(NamedTuple):
    keys: str
    wait: str
    timed: bool = False  # its last key is the Enter that switches


class UI(NamedTuple):
    name: str
    command: tuple[str, ...]
    process: str  # the command line of the process that draws
    ready: str  # the agent is up and no turn is running
    open_picker: str
    picker_shown: str
    open_list: str  # from the open picker to Atlas's models, with an empty filter
    list_shown: str
    filter_echo: str  # must not match a longer query
    # To the target model with effort high. Commands are spelt out, and "bor" and "minimax" serve as names.
    switch: tuple[Step, ...]


HERMES_TUI = (str(HERMES_BIN / "hermes"), "--tui")

INK = UI(
    name="Ink",
    command=HERMES_TUI,
    process=r"tui_dist/entry\.js",
    ready="─ (ready|running…) │",  # the label now and then sticks at "running…" after a turn
    open_picker="/model<enter>",
    picker_shown=r"(?s)Select provider.*(Atlas|Borealis|Cirrus) · \d+ models",
    open_list="<down><down><down><enter>",  # with 5,000 models, Ink ranks Atlas last for the query "atlas"
    list_shown="(?s)Select model.*Atlas · Esc back",
    filter_echo="filter: {query}▎",
    switch=(
        Step("/model<enter>", "Select provider"),
        Step("bor<enter>", "Select model"),
        Step("minimax<enter>", r"model → minimax/minimax-m2\.5", timed=True),
        Step("/reasoning high<enter>", "reasoning: high"),
    ),
)

OURS = UI(
    name="hermes-dial",
    command=(DIAL,),
    process=r"bin/hermes-dial|-m tui\b",
    ready="● ready",
    open_picker="<ctrl+o>",
    picker_shown="(?s)step 1/3.*Borealis",
    open_list="<enter>",  # the cursor starts on the current provider
    list_shown="step 2/3",
    filter_echo=r"Search: {query}(?![\w-])",
    switch=(
        Step("<ctrl+o>", "step 1/3"),
        Step("minimax<enter>", "step 3/3"),
        Step("h<enter>", "Switched to", timed=True),
    ),
)
