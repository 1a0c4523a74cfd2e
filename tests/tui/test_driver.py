"""Pastes, which the driver takes out of the input before Textual parses it."""

import os
from unittest.mock import Mock

import pytest
from textual.events import Paste

from tui.driver import LoopDriver


@pytest.mark.parametrize("size", [1, 2, 5, 7, 11, 100])
async def test_a_paste_is_whole_and_in_order_however_the_reads_fall(size, monkeypatch):
    monkeypatch.setattr("signal.signal", Mock())
    app = Mock()
    driver = LoopDriver(app)
    driver.fileno, writer = os.pipe()
    data = "a\x1b[200~漢\r\ntwo\x1b[201~b\x1b[200~!\x1b[201~\r".encode()
    for start in range(0, len(data), size):
        os.write(writer, data[start : start + size])
        driver._read()
    os.close(writer)
    os.close(driver.fileno)
    events = [call.args[0] for call in app.post_message.call_args_list]
    assert [e.text if isinstance(e, Paste) else e.key for e in events] == ["a", "漢\r\ntwo", "b", "!", "enter"]
