"""From a terminal's bytes to keys and pastes."""

import os
from unittest.mock import Mock

import pytest
from textual.events import Paste

from tests.support import until
from tui.commands.table import COMMANDS
from tui.driver import LoopDriver
from widgets.composer import Composer

# What xterm sends, without the kitty protocol.
SEQUENCES = {
    **{f"ctrl+{chr(96 + code)}": chr(code) for code in range(1, 27)},
    **{f"alt+{letter}": f"\x1b{letter}" for letter in "123456789dv"},
    **{f"f{number}": f"\x1bO{letter}" for number, letter in enumerate("PQRS", 1)},
    **{
        held + key: f"\x1b[{code}{letter}"
        for held, code in {"": "", "shift+": "1;2", "alt+": "1;3", "ctrl+": "1;5"}.items()
        for key, letter in {"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}.items()
    },
    "enter": "\r", "tab": "\t", "escape": "\x1b", "backspace": "\x7f", "ctrl+underscore": "\x1f", "f5": "\x1b[15~",
    "alt+enter": "\x1b\r", "alt+backspace": "\x1b\x7f", "shift+tab": "\x1b[Z", "pageup": "\x1b[5~",
    "pagedown": "\x1b[6~", "delete": "\x1b[3~", "ctrl+delete": "\x1b[3;5~",
}  # fmt: skip
ONLY_WITH_KITTY = {"shift+enter", "shift+backspace", "ctrl+backspace"}


@pytest.fixture
async def read(monkeypatch):
    """Gives the keys and pastes that the app has got, once there are `count` of them."""
    monkeypatch.setattr("signal.signal", Mock())
    app = Mock()
    driver = LoopDriver(app)
    driver.fileno, writer = os.pipe()

    async def read(text, count, size=100):
        app.reset_mock()
        for start in range(0, len(data := text.encode()), size):
            os.write(writer, data[start : start + size])
            driver._read()
        await until(lambda: app.post_message.call_count >= count)
        events = [call.args[0] for call in app.post_message.call_args_list]
        return [event.text if isinstance(event, Paste) else event.key for event in events]

    yield read
    os.close(writer)
    os.close(driver.fileno)


@pytest.mark.parametrize("size", [1, 2, 5, 7, 11, 100])
async def test_a_paste_is_whole_and_in_order_however_the_reads_fall(read, size):
    events = await read("a\x1b[200~漢\r\ntwo\x1b[201~b\x1b[200~!\x1b[201~\r", 5, size)
    assert events == ["a", "漢\r\ntwo", "b", "!", "enter"]


async def test_every_bound_key_arrives_under_its_name(read):
    bound = ",".join([*(command.keys for command in COMMANDS), *(binding.key for binding in Composer.BINDINGS)])
    for key in sorted(set(bound.split(",")) - ONLY_WITH_KITTY - {""}):
        assert await read(SEQUENCES[key], 1) == [key]


async def test_a_burst_keeps_its_escapes_and_alt_keys(read):
    events = await read("\x1b1a\x1b\x0f\x1b\x1b\x14\x1bv\x1b2\x1bdb\r", 12)
    assert events == [
        "alt+1",
        "a",
        "escape",
        "ctrl+o",
        "escape",
        "escape",
        "ctrl+t",
        "alt+v",
        "alt+2",
        "alt+d",
        "b",
        "enter",
    ]
