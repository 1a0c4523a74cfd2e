import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.chat_widgets import Chat, lines, shown
from tests.support import until
from widgets.composer import Suggestion
from widgets.draft import Draft
from widgets.rows import cells, plain

COMMANDS = [Suggestion("/new"), Suggestion("/reasoning ", "/reasoning", "set the effort")]


@pytest.fixture
async def pilot():
    async with Chat(history=["older", "newer"]).run_test(size=(40, 18)) as pilot:
        yield pilot


@pytest.fixture
def composer(pilot):
    return pilot.app.composer


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("left left backspace", "one two\nthree f|ur"),
        ("ctrl+w", "one two\nthree |"),
        ("ctrl+left ctrl+left ctrl+k", "one two\n|"),
        ("up ctrl+a ctrl+right delete", "one|two\nthree four"),
        ("up ctrl+k", "one two|three four"),
        ("home up end ctrl+j x", "one two\nx|\nthree four"),
        ("backslash enter", "one two\nthree four\n|"),
        ("ctrl+u", "|"),
        ("ctrl+u ctrl+underscore", "one two\nthree four|"),
        ("space a b ctrl+underscore ctrl+underscore ctrl+y", "one two\nthree four|"),
    ],
)
async def test_editing_keys(pilot, composer, keys, expected):
    composer.insert_text("one two\nthree four")
    await pilot.press(*keys.split())
    assert composer.text[: composer.cursor] + "|" + composer.text[composer.cursor :] == expected
    assert pilot.app.sent == []


async def test_it_grows_to_a_cap_and_keeps_the_cursor_in_sight(pilot, composer):
    composer.text = "a\nb"
    await until(lambda: composer.size.height == 4)
    composer.text = "\n".join(f"line {number}" for number in range(30))
    await until(lambda: composer.size.height == 8)
    assert "line 29" in shown(composer)
    await pilot.press("enter")
    await until(lambda: composer.size.height == 3)
    assert "Ask Hermes" in shown(composer)


async def test_browsing_history_loses_neither_the_draft_nor_an_edit(pilot, composer):
    await pilot.press("d", "up", "x", "up", "up")
    assert composer.text == "older"
    await pilot.press("down", "enter")
    assert (pilot.app.sent, composer.text) == (["newerx"], "d")
    assert composer.history == ["older", "newer", "newerx"]


async def test_a_large_paste_is_one_chip_and_is_sent_whole(pilot, composer):
    paste = "all:\n\tmake [/x] 漢\n" * 60_000
    composer.insert_text(paste.replace("\n", "\r"))
    await pilot.press("!", "home", "a")
    assert "a[Pasted 120,000 lines]!" in shown(composer)
    await pilot.press("delete")
    assert composer.text == "a!"
    await pilot.press("ctrl+underscore", "enter")
    assert pilot.app.sent == [f"a{paste}!"]


async def test_enter_sends_what_is_typed_unless_the_user_moved_into_the_list(pilot, composer):
    for keys in (["enter"], ["tab", "enter"], ["up", "enter", "enter"]):
        await pilot.press("/")
        composer.offer("/", 1, 0, COMMANDS)
        await pilot.press(*keys)
    assert pilot.app.sent == ["/", "/new", "/reasoning "]


async def test_a_stale_suggestion_is_never_accepted(pilot, composer):
    await pilot.press("/")
    composer.offer("/", 1, 0, COMMANDS)
    await pilot.press("down")
    composer.insert_text("x")
    composer.offer("/", 1, 0, COMMANDS)  # a late answer
    composer.offer("/x", 1, 0, COMMANDS)  # the right text, another cursor
    composer.action_accept()
    assert composer.submit() == "/x"


async def test_an_outdated_list_goes_away_by_itself(pilot, composer):
    composer.offer("", 0, 0, COMMANDS)
    await until(lambda: "set the effort" in shown(composer))
    await pilot.press("x")
    await until(lambda: len(lines(composer)) == 3)


async def test_completion_replaces_only_its_word_even_beside_a_chip():
    def suggest(text, cursor):
        if text[:cursor].endswith("@no"):
            app.composer.offer(text, cursor, cursor - 3, [Suggestion("@file:notes.txt")])

    app = Chat(suggest=suggest)
    async with app.run_test() as pilot:
        app.composer.insert_text("x" * 5000)
        await pilot.press("?", "left", "@", "n", "o", "tab")
        assert app.composer.text == "x" * 5000 + "@file:notes.txt?"


async def test_keys_with_nothing_to_do_reach_the_screen(pilot, composer):
    await pilot.press("/")
    composer.offer("/", 1, 0, COMMANDS)
    await pilot.press("escape", "home", "ctrl+d")
    assert (pilot.app.noted, composer.text, composer.suggestions) == ([], "", ())
    await pilot.press("escape", "ctrl+d")
    assert pilot.app.noted == ["escape", "ctrl+d"]


async def test_a_click_places_the_cursor_or_takes_a_suggestion(pilot, composer):
    composer.text = "漢字 ab"
    await pilot.click(composer, (10, 1))
    assert composer.cursor == 3
    composer.offer("漢字 ab", 3, 0, COMMANDS)
    await until(lambda: composer.size.height == 5)
    await pilot.click(composer, (8, 1))
    assert composer.text == "/reasoning ab"


def test_backspace_takes_a_whole_emoji_or_accented_letter():
    draft = Draft()
    draft.insert("ae\u0301👩‍👩‍👧")
    for left in ("ae\u0301", "a"):
        draft.replace(draft.find("left"), draft.cursor)
        assert draft.text == left


@given(st.lists(st.text("ab \n\t漢", max_size=20) | st.just("p" * 1001)), st.integers(2, 30), st.data())
def test_the_cursor_is_found_again_where_it_is_drawn(pieces, width, data):
    draft = Draft()
    for piece in pieces:
        draft.insert(piece)
    assert draft.text == "".join(pieces)
    draft.cursor = data.draw(st.integers(0, len(draft.chars)))
    rows, y, x = draft.layout(width)
    assert all(cells(plain(row)) <= width for row in rows)
    assert draft.position(width, y, cells(plain(rows[y])[:x])) == draft.cursor
