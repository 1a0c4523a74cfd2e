import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from widgets.markdown.blocks import MAX_CHARACTERS, MAX_LINES, Blocks
from widgets.markdown.layout import block_rows
from widgets.rows import breaks, cells, clipped, plain

FRAGMENTS = [
    *("\n", "\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "word", "some more words ", "漢字", "é", "👩‍👩‍👧"),
    *("# ", "## ", "- ", "* ", "12. ", "> ", "---", "===", "[ ] ", "```", "```python\n", "~~~", "```diff\n", "+"),
    *("|", "| a | b |\n", "|---|:-:|\n", "**", "`", "[x](y)", "[/b]", "\\", "&#27;", "\x1b[31m", "\x1b]0;t\x07"),
    *("line\n" * 59, "| 1 | 2 |\n" * 59, "long " * 399, "y" * 1999),
]
documents = st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join)


def rows(text, width=40):
    return [row for block in Blocks("text", text).all() for row in block_rows(block, width)]


def drawn(text, width=40):
    return [row.text.rstrip() for row in rows(text, width)]


def looks(text):
    return {piece.strip(): set(look.split()) for row in rows(text) for piece, look in row.spans}


@given(documents, st.lists(st.integers(1, 12) | st.integers(1, 700), min_size=1), st.sampled_from(["text", "plain"]))
def test_streaming_in_any_pieces_equals_drawing_at_once(text, sizes, kind):
    streamed, at = Blocks(kind), 0
    for size in [*sizes * 8, len(text)]:
        streamed.feed(text[at : at + size])
        streamed.all()
        at += size
    assert streamed.all() == Blocks(kind, text).all()


def test_every_prefix_of_a_reply_streams_to_what_it_is_at_once():
    text = "Title\n---\nsee\na | b\n- | -\n1 | 2\n\n1. x\n   ```c\n   a\n\n   ```\n- - -\n> q\n\x1b[1mend\r\n"
    streamed = Blocks("text")
    for end, char in enumerate(text, 1):
        streamed.feed(char)
        assert streamed.all() == Blocks("text", text[:end]).all()


@given(documents | st.text(), st.integers(16, 100))
def test_rows_fit_and_hold_no_control_character(text, width):
    for row in rows(text, width):
        assert cells(row.text) <= width
        assert not re.search(r"[\x00-\x1f\x7f-\x9f]", row.text)


@given(st.lists(st.sampled_from([part for part in FRAGMENTS if "```" not in part and part != "~~~"] + ["Ω"] * 9)))
def test_no_word_is_lost(parts):
    text = "".join(parts)
    assert "".join(drawn(text, 60)).count("Ω") >= text.count("Ω")  # more, where a table repeats its head


@given(st.text("ab 漢é"), st.integers(2, 30))
def test_wrapping_and_clipping_respect_wide_characters(text, width):
    starts = breaks(text, width)
    assert all(cells(text[a:b]) <= width for a, b in zip(starts, [*starts[1:], None], strict=True))
    assert cells(plain(clipped([(text, "")], width))) <= width


@pytest.mark.parametrize(
    "text",
    [
        "```python\n" + "x = 1\n" * 5000,
        "- item\n" * 5000,
        "| a | b |\n|---|---|\n" + "| 1 | 2 |\n" * 5000,
        "> quoted\n" * 5000,
        "word " * 10_000,
        "x" * 50_000,
        "```json\n" + "[1]," * 10_000,
        ">" * 50_000,
        "x" * 1999 + "||-|\n",
    ],
    ids=["code", "list", "table", "quote", "line", "word", "line of code", "nesting", "overlong head"],
)
def test_no_block_grows_with_the_reply(text):
    blocks = Blocks("text", text).all()
    assert max(len(block.text) for block in blocks) < 2 * MAX_CHARACTERS
    assert max(block.text.count("\n") for block in blocks) <= MAX_LINES + 2
    assert block_rows(blocks[0], 80) and block_rows(blocks[-1], 80)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n\none\ntwo\n\n\nthree\n\n", ["one", "two", "", "three"]),
        ("# Title ##\ntext\nOther\n===", ["Title", "text", "Other"]),
        ("- a\n  - b\n\n  more\n10) c", ["• a", "  • b", "", "  more", "10) c"]),
        ("- [x] done\n- [ ] open", ["☑ done", "☐ open"]),
        ("1. " + "word " * 9, ["1. " + "word " * 6 + "word", "   word word"]),
        ("> a\n> - b", ["▎ a", "▎ • b"]),
        ("````md\n```\n# no title\n````\nafter", [" md", " ```", " # no title", "", "after"]),
        ("1. ```sh\n   ls\n   ```\n2. b", ["1.  sh", "    ls", "", "2. b"]),
        ("text\n\n    a *b*\n      c", ["text", "", "    a *b*", "      c"]),
        ("list[int] [/oops] [@click=app.quit]x", ["list[int] [/oops] [@click=app.quit]x"]),
        ("<b>snake_case_name</b> 2 * 3 * 4", ["<b>snake_case_name</b> 2 * 3 * 4"]),
        ("[here](http://a.test) <http://b.test>", ["here (http://a.test) http://b.test"]),
        ("\x1b]0;title\x07\x1b[31mred\x1b[0m", ["red"]),
        (
            "a | b\n--|--:\n`x\\|y` | 10",
            ["╭─────┬────╮", "│ a   │  b │", "├─────┼────┤", "│ x|y │ 10 │", "╰─────┴────╯"],
        ),
    ],
)
def test_how_markdown_reads(text, expected):
    assert drawn(text) == expected


def test_emphasis_and_code_have_their_looks():
    found = looks("**bold *both*** `name`\n```python\nreturn 'text'\n```\n```diff\n+new\n-old\n```")
    assert found["both"] == {"bold", "italic"}
    assert found["name"] == {"literal"}
    assert found["return"] == {"panel", "accent", "bold"}
    assert "added" in found["+new"] and "removed" in found["-old"]


def test_a_table_too_wide_for_the_screen_becomes_records():
    table = "| alpha | beta | gamma |\n|-|-|-|\n| first cell | second cell | third cell |"
    assert drawn(table, 24) == ["alpha: first cell", "beta: second cell", "gamma: third cell"]
