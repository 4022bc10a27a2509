"""ASCII text is read with quicker patterns. They must find what the general ones do."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoffs.compare.progress.marks import identifiers, stems
from handoffs.text import words
from handrail.search.words import tokens_in

PIECES = st.sampled_from(["order", "Ab", "x_Y", "1,200", "1.10", "a-b", "ABCDEFG", "e" * 45, "'", '"', "`", "/", "@"])
TEXTS = st.lists(PIECES | st.text(st.characters(codec="ascii"), max_size=3), max_size=12).map("".join)


@pytest.mark.parametrize("read", [words, stems, identifiers, lambda text: list(tokens_in([text]))])
@settings(max_examples=150)
@given(text=TEXTS)
def test_a_text_reads_the_same_with_a_sign_that_is_not_ascii_after_it(read, text):
    assert read(text) == read(f"{text}\n→")
