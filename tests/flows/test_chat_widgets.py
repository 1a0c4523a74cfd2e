"""How the transcript, composer and status bar look together."""

import pytest

from tests.chat_widgets import Chat, shown
from widgets.composer import Suggestion
from widgets.entries import Notice, Reasoning, Reply, Tool, User
from widgets.status_bar import Pill

REPLY = """\
## The parser no longer reads past the end

The **tokenizer** kept its `cursor` after a failed rule, so the *next* rule started late.

1. Check the limit before reading:
   ```python
   def peek(self, count: int = 1) -> str:
       return self.text[self.cursor : self.cursor + count] or "EOF"  # safe
   ```
2. Report the first error only
   - see [the notes](https://example.org/notes)

| Case | Before | After |
|:-----|-------:|------:|
| 10 KB of `json` | 12 ms | 4 ms |
| 2 MB on one line | 2,400 ms | 310 ms |

> Both are medians of nine runs.
"""
DIFF = (
    "--- a/parser.py\n+++ b/parser.py\n@@ -41,2 +41,2 @@\n def fail(self):\n-    pass\n+    self.cursor = self.mark\n"
)
PILLS = [
    Pill("borealis · minimax/minimax-m2.5", shrinks=True),
    Pill("effort high", "info", note="session"),
    Pill("12% of 200k", "quiet", optional=True),
    Pill("● ready", "success", right=True),
]


@pytest.mark.parametrize("look", ["dark", "light", "no-color"])
async def test_a_turn_with_every_kind_of_entry(look, picture, monkeypatch):
    if look == "no-color":
        monkeypatch.setenv("NO_COLOR", "1")
    app = Chat()
    async with app.run_test(size=(90, 42)) as pilot:
        edit = Tool("2", "patch", "parser.py", "done", 0.2, diff=DIFF)
        edit.unfolded = True
        app.transcript.replace(
            [
                Notice("Switched to minimax/minimax-m2.5 on borealis, effort high, for this session", "success"),
                User("Why does the parser skip a token after an error?"),
                Reasoning("The cursor is probably not restored. Let me run the tests."),
                Tool("1", "terminal", "pytest -q tests/test_parser.py", "failed", 1.4, result="1 failed"),
                edit,
                Reply(REPLY),
                Notice("minimax/minimax-m2.5 · high · 6.1s · 412 tokens", "quiet"),
            ]
        )
        app.status.show(PILLS)
        await pilot.pause()
        app.theme = "dial-light" if look == "light" else "dial"  # after a paint, so that nothing stale stays
        await pilot.pause()
        assert "│ 2 MB on one line │ 2,400 ms │ 310 ms │" in shown(app.transcript)
        colours = [segment.style.color.triplet for y in range(38) for segment in app.transcript.render_line(y)]
        assert (sum(colours[0]) < 384) == (look == "light")
        picture(app, look)


async def test_a_small_screen_with_completions_and_a_queue(picture):
    app = Chat()
    async with app.run_test(size=(60, 16)) as pilot:
        app.status.show(PILLS)
        app.composer.set_notes(["Queued: and then run the linter"])
        await pilot.press("/", "r")
        commands = [("/reasoning", "set the effort"), ("/resume", "reopen a conversation"), ("/retry", "ask again")]
        app.composer.offer("/r", 2, 0, [Suggestion(name, detail=what) for name, what in commands])
        await pilot.press("down", "down")
        assert "▸ /resume" in shown(app.composer)
        assert "pick a model" in shown(app.transcript)
        assert "effort high · session" in shown(app.status)
        picture(app, "small")
