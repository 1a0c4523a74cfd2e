import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from widgets.filter_list import FilterList, Page
from widgets.listing import Column, Listing, Row, Section
from widgets.matching import Index, matched_runs
from widgets.rows import plain
from widgets.spans import Span, shared_end, width_of
from widgets.table import column_widths

IDS = [
    "openrouter/anthropic/claude-opus-4.8-fast",
    "openrouter/anthropic/claude-opus-4.8",
    "openrouter/anthropic/claude-opus-4",
    "openrouter/anthropic/claude-sonnet-4.5",
    "anthropic/claude-sonnet-4-20250514",
    "anthropic/claude-sonnet-4-5",
    "openrouter/openai/gpt-5.4-mini",
    "openrouter/openai/gpt-5-mini",
    "openrouter/google/gemini-2.5-flash-lite",
    "openrouter/z-ai/glm-5.2",
    "openrouter/qwen/qwen3-8b",
    "alibaba/qwen3",
]


def ranked(texts, query, **options):
    matches = Index(texts, **options).search(query)
    return [texts[matches[rank]] for rank in range(len(matches))]


def section(title, *items):
    return Section(title, items, lambda item: Row([item], [f"about {item}"]))


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("opus48", "openrouter/anthropic/claude-opus-4.8"),
        ("son 4.5", "openrouter/anthropic/claude-sonnet-4.5"),
        ("sonnet 4-5", "anthropic/claude-sonnet-4-5"),
        ("gpt5 mini", "openrouter/openai/gpt-5-mini"),
        ("mini GPT5", "openrouter/openai/gpt-5-mini"),
        ("openrouter/qwen", "openrouter/qwen/qwen3-8b"),
        ("glm52", "openrouter/z-ai/glm-5.2"),
    ],
)
def test_the_expected_model_comes_first(query, best):
    assert ranked(IDS, query, shortest_first=True)[0] == best


@given(st.lists(st.text("abc-./ é[!^", max_size=9)), st.text("abc-. é[!^", min_size=1, max_size=4).filter(str.strip))
def test_every_match_is_ranked_once_and_literal_ones_come_first(texts, query):
    words = [re.sub(r"[-.]", "", word) or word for word in query.split()]
    scattered = [text for text in texts if all(re.search(".*".join(map(re.escape, word)), text) for word in words)]
    found = ranked(texts, query)
    assert sorted(found) == sorted(scattered)
    literal = [all(word in text for word in query.split()) for text in found]
    assert literal == sorted(literal, reverse=True)


def test_highlights_count_letters_rather_than_bytes():
    assert list(matched_runs("opus48", "模型-opus-4.8")) == [(3, 7), (8, 9), (10, 11)]


def test_the_cursor_passes_over_headings_and_wraps():
    listing = Listing([section("A", "a1", "a2"), section("Empty"), section("B", "b1")])
    seen = []
    for direction in (1, 1, 1, -1):
        listing.step(direction)
        seen.append(listing.current)
    assert seen == ["a2", "b1", "a1", "b1"]


def test_a_section_with_a_literal_match_goes_before_one_with_scattered_letters():
    listing = Listing([section("Providers", "Samsung Online"), section("Models", "sonnet")])
    listing.search("son")
    assert (listing.current, listing.found) == ("sonnet", 2)
    listing.search("")
    assert listing.current == "sonnet"


def test_new_contents_leave_the_item_under_the_cursor_on_its_row():
    listing = Listing([section("", "b", "c", "d")])
    listing.step(1)
    listing.replace([section("", "a", "aa", "b", "c")])
    assert (listing.current, list(listing.scroll(10)).index(listing.cursor)) == ("c", 1)


def test_only_the_rows_in_view_are_made():
    ids, made = [f"model-{number}" for number in range(50_000)], set()
    long = Section("", ids, lambda id_: made.add(id_) or Row([id_]), (Column(width=20),), index=lambda: Index(ids))
    view = FilterList()
    view.page = Page("Models", listing := Listing([long]))
    listing.search("model")
    view.rows(80, 24)
    assert listing.found == 50_000
    assert len(made) < 24


def test_optional_columns_go_before_a_name_becomes_unreadable():
    columns = (Column(width=50), Column(width=7, shrinks=False), Column(width=14, shrinks=False, optional=True))
    sections = [Section("", [], Row, columns)]
    assert [column_widths(sections, room) for room in (90, 60, 45)] == [[50, 7, 14], [35, 7, 14], [36, 7, 0]]


def test_a_long_body_scrolls_and_leaves_room_for_the_answers():
    view = FilterList()
    view.page = Page("Run?", Listing([section("", "Deny", "Allow")]), prompt=None, body=[f"l{n}" for n in range(99)])
    view.body_top = 500
    text = "\n".join(map(plain, view.rows(60, 16)))
    assert all(part in text for part in ("l98", "of 99", "▸ Deny", "Allow"))


@given(st.text(max_size=150), st.text(max_size=9), st.integers(8, 90), st.integers(1, 30))
def test_any_text_fills_the_page_exactly(text, query, width, height):
    columns = (Column("Name"), Column("Size", right=True))
    listing = Listing([Section(text, [text, "b"], lambda item: Row([item, Span(item, "warn")], [item]), columns)])
    listing.query = query
    view = FilterList()
    view.page = Page(text, listing, text, body=[text], detail_height=2, notice=text, footer=text, last_line=text)
    rows = view.rows(width, height)
    assert len(rows) == height
    assert not any(control in plain(row) for row in rows for control in "\x1b\n\r\t\x9b")
    assert not text.isascii() or not query.isascii() or {width_of(row) for row in rows} == {width}


def test_the_unchanged_end_of_a_row_is_measured_in_cells():
    assert shared_end((("ab  ", ""), ("模", "bold")), (("abc ", ""), ("模", "bold"))) == 3
