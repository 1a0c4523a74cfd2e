import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from widgets.text import clean, clean_line, reveal

PIECES = st.sampled_from(["\x1b", "[", "]", "0;t", "31m", "\x07", "\x9b", "\u202e", "\ud800", "\r", "\n"])


def test_sequences_go_whole_and_text_stays():
    assert clean("\x1b[31mred\x1b[0m \x1b]0;title\x07[b]日本\n\t👩‍💻") == "red [b]日本\n\t👩‍💻"
    assert clean_line("a\nb\tc") == "a b c"
    assert reveal("ls\r\x1b[2Krm") == r"ls\r\x1b[2Krm"


@given(st.lists(PIECES | st.text(max_size=3)).map("".join), st.integers(0, 20))
def test_no_control_survives_however_the_text_is_split(text, cut):
    for safe in (clean(text[:cut]) + clean(text[cut:]), reveal(text)):
        assert all(char in "\n\t" or unicodedata.category(char) not in ("Cc", "Cs") for char in safe)
        assert "\u202e" not in safe
