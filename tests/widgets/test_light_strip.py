from hypothesis import given
from hypothesis import strategies as st
from rich.segment import Segment
from textual.strip import Strip

from widgets.light_strip import LightStrip


@given(st.lists(st.text("ab │漢", min_size=1), min_size=1), st.integers(0, 3), st.integers(0, 30))
def test_it_is_cut_as_textuals_own(texts, start, end):
    usual = Strip(map(Segment, texts))
    light = LightStrip(list(usual), usual.cell_length)
    assert light.crop(start, end).text == usual.crop(start, end).text
    for cuts in ([usual.cell_length], [min(end, usual.cell_length), usual.cell_length]):
        assert list(light.divide(cuts)) == list(usual.divide(cuts))
