import re

import pytest

from handoffs.text import lazy_pattern


def test_a_lazy_pattern_matches_with_its_flags():
    assert lazy_pattern("b+", re.I).findall("aBbab") == ["Bb", "b"]


def test_it_is_compiled_only_when_it_is_used():
    pattern = lazy_pattern("(")
    with pytest.raises(re.error):
        pattern.search("text")
