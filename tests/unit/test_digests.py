import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoffs.digests import digest

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()


@given(st.recursive(SCALARS, lambda items: st.lists(items) | st.tuples(items) | st.dictionaries(st.text(), items)))
def test_a_digest_is_the_sha256_of_ascii_json_with_sorted_keys_and_no_spaces(value):
    text = json.dumps(value, sort_keys=True, separators=(",", ":"))
    assert digest(value) == hashlib.sha256(text.encode("ascii")).hexdigest()


@pytest.mark.parametrize(
    ("value", "error"), [([float("nan")], ValueError), ({"a": {1}}, TypeError), ({(): 1}, TypeError)]
)
def test_what_json_cannot_hold_has_no_digest(value, error):
    with pytest.raises(error):
        digest(value)
