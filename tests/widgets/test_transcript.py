import tracemalloc

import pytest
from textual import events

from tests.chat_widgets import Chat, lines, shown
from tests.support import until
from widgets.entries import Notice, Reasoning, Reply, Tool, User, piece_rows


@pytest.fixture
async def pilot():
    async with Chat().run_test(size=(40, 16)) as pilot:
        yield pilot


@pytest.fixture
def transcript(pilot):
    return pilot.app.transcript


def where(transcript, text):
    return next((line.index(text), y) for y, line in enumerate(lines(transcript)) if text in line)


def body(transcript):
    """The rows without the scroll mark."""
    return [line[:37].rstrip() for line in lines(transcript)]


def numbered(count):
    return [Reply(f"message {number}") for number in range(count)]


async def drag(pilot, start, end):
    transcript = pilot.app.transcript
    await pilot.mouse_down(transcript, start)
    await pilot.hover(transcript, end)
    await pilot.mouse_up(transcript, end)


async def test_the_empty_state_shows_until_there_is_an_entry(transcript):
    assert "pick a model" in shown(transcript)
    transcript.add(User("hello"))
    await until(lambda: "hello" in shown(transcript))
    assert "pick a model" not in shown(transcript)
    transcript.clear()
    assert "pick a model" in shown(transcript)


async def test_a_notice_does_not_break_a_stream_but_a_tool_does(transcript):
    transcript.stream(Reasoning, "hm")
    transcript.stream(Reply, "**one")
    transcript.add(Notice("switch pending"))
    transcript.stream(Reply, " two**")
    transcript.add(Tool("1", "terminal"))
    transcript.stream(Reply, "\n\n")
    transcript.stream(Reply, "three")
    assert [entry.text for entry in transcript.entries] == ["hm", "**one two**", "switch pending", "", "three"]
    await until(lambda: "three" in shown(transcript))
    assert "   one two" in lines(transcript)


async def test_reasoning_is_folded_hidden_or_full(transcript):
    transcript.stream(Reasoning, "First idea.\n\nSecond idea")
    await until(lambda: "▸ Thinking…  Second idea" in shown(transcript))
    transcript.stream(Reply, "Answer")
    transcript.reasoning = "full"
    assert lines(transcript)[2:5] == ["   │ First idea.", "   │", "   │ Second idea"]
    transcript.reasoning = "hide"
    assert shown(transcript).split() == ["Answer"]


async def test_a_tool_is_updated_in_place_and_folds_by_click_and_by_action(pilot, transcript):
    transcript.add(Tool("1", "terminal", "ls", arguments="ls -l"))
    transcript.add(Reply("later"))
    await until(lambda: "◌ terminal  ls" in shown(transcript))
    await pilot.click(transcript, where(transcript, "terminal"))
    transcript.add(Tool("1", "terminal", "ls", "done", 61, "ls -l", "\x1b[1mnotes.txt"))
    await until(lambda: "│ notes.txt" in shown(transcript))
    assert lines(transcript)[1] == " ✓ terminal  ls  1m 1s  ▾"
    assert len(transcript.entries) == 2
    await pilot.click(transcript, where(transcript, "terminal"))
    assert "notes.txt" not in shown(transcript)
    transcript.toggle_details()
    assert "notes.txt" in shown(transcript)


async def test_a_tool_id_that_is_used_again_gets_its_own_row(transcript):
    for result in ("first", "second"):
        transcript.add(Tool("call_0", "terminal"))
        transcript.add(Tool("call_0", "terminal", state="done", result=result))
    assert [entry.text for entry in transcript.entries] == ["first", "second"]


async def test_unfolding_a_long_result_leaves_its_title_under_the_pointer(pilot, transcript):
    transcript.replace([*numbered(20), Tool("1", "read", state="done", result="line\n" * 500), Reply("end")])
    title = where(transcript, "read")
    await pilot.click(transcript, title)
    assert where(transcript, "read") == title
    assert "Result" in shown(transcript)


async def test_scrollback_stays_put_while_text_arrives_and_follows_again_at_the_end(transcript):
    transcript.stream(Reply, "".join(f"line {number}\n" for number in range(100)))
    await until(lambda: "line 99" in shown(transcript))
    transcript.scroll_pages(-1)
    before = body(transcript)
    assert "line 99" not in shown(transcript)
    transcript.stream(Reply, "more\n" * 200)
    transcript.add(Notice("news"))
    transcript.redraw()
    assert body(transcript) == before
    transcript.scroll_rows(10_000)
    transcript.add(Notice("newer"))
    await until(lambda: "newer" in shown(transcript))


async def test_scrolling_passes_every_row_once_in_both_directions(transcript):
    transcript.replace([User("ask"), Reasoning("hm"), Reply("- item\n" * 20 + "```\n" + "x\n" * 70), *numbered(5)])
    upwards = [body(transcript)]
    while "ask" not in upwards[-1][1]:
        transcript.scroll_rows(-1)
        assert body(transcript)[1:] == upwards[-1][:-1]
        upwards.append(body(transcript))
    for window in reversed(upwards):
        assert body(transcript) == window
        transcript.scroll_rows(1)


async def test_the_wheel_and_the_scroll_mark_move_and_a_prompt_returns_to_the_end(pilot, transcript):
    transcript.replace(numbered(1000))
    transcript.post_message(events.MouseScrollUp(transcript, 5, 5, 0, 0, 0, False, False, False))
    await until(lambda: "message 999" not in shown(transcript))
    await pilot.click(transcript, (38, 6))
    assert "message 505" in shown(transcript)
    transcript.add(User("next"))
    await until(lambda: "next" in shown(transcript))


async def test_a_resize_reflows_and_keeps_the_place(pilot, transcript):
    transcript.replace([Reply("word " * 12 + "last"), *numbered(50)])
    transcript.show_start()
    assert where(transcript, "last")[1] == 2
    await pilot.resize_terminal(100, 16)
    assert where(transcript, "last")[1] == 1
    for size in [(20, 5), (3, 2), (40, 16)]:
        await pilot.resize_terminal(*size)
    assert where(transcript, "last")[1] == 2


async def test_only_what_is_in_sight_is_laid_out(transcript):
    piece_rows.cache_clear()
    transcript.replace(numbered(20_000))
    assert "message 19999" in shown(transcript)
    transcript.show_start()
    assert "message 0" in shown(transcript)
    assert piece_rows.cache_info().misses < 20


async def test_two_thousand_unfolded_turns_keep_little_more_than_their_text(transcript):
    def play(turns):
        for turn in turns:
            transcript.add(User(f"question {turn}"))
            transcript.stream(Reasoning, f"Weighing option {turn}. " * 40)
            transcript.add(Tool(f"tool {turn}", "terminal", "ls", "done", result=f"file {turn} of the list\n" * 40))
            transcript.stream(Reply, f"The **answer** is `{turn}`. " * 40)
            transcript.end_stream()
            if turn % 10 == 9:
                transcript.show_end()
                assert f"answer is {turn}" in shown(transcript)

    transcript.toggle_details()
    play(range(1500))
    tracemalloc.start()
    play(range(1500, 2000))
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 4 * sum(entry.size for entry in transcript.entries[-2000:])


async def test_dragging_copies_text_without_decoration_or_wrapping(pilot, transcript):
    sentence = "a sentence that is much too long for one row of this screen"
    transcript.replace([Reply(f"{sentence}\n```python\nif 漢字:\n    go()\n```")])
    x, y = where(transcript, "go()")
    await drag(pilot, (x + 3, y), where(transcript, "sentence"))
    assert pilot.app.clipboard == f"{sentence[2:]}\n\nif 漢字:\n    go()"
    await pilot.click(transcript, (1, 11))
    assert transcript.selected_text == ""


async def test_a_double_click_copies_a_path(pilot, transcript):
    transcript.replace([Reply("Look in src/app.py.")])
    await pilot.double_click(transcript, where(transcript, "app"))
    assert pilot.app.clipboard == "src/app.py"


@pytest.mark.parametrize("make", [User, Reply, Reasoning, Notice, lambda text: Tool("1", text, text, diff=text)])
async def test_outside_text_is_neither_markup_nor_an_escape_sequence(transcript, make):
    transcript.replace([make("x[/b]\x1b[2J\x9b\u202ey")])
    for _ in range(2):
        assert "x[/b]y" in shown(transcript)
        assert "\x1b" not in shown(transcript)
        transcript.toggle_details()
