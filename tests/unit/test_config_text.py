"""A policy's or a contract's text goes into a configuration document and comes out meaning the same."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decisions.policy.parsing import read_policy
from decisions.policy.presets import STARTS
from handoffs.parsing.formats import read_value
from handoffs.parsing.values import as_written, plain
from handrail.config.yaml_text import Parts, as_exported, dump, nested

AWKWARD = ["no", "1e3", "0o7", "1.10", "007", "null", "~", "", " a", "a: b", "#a", "<<", "*a", "1:30", "a,b", "---"]
TEXTS = st.sampled_from(AWKWARD) | st.text(st.characters(exclude_categories=["Cs"], min_codepoint=1), max_size=8)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3))
RULE = "- when: {arguments: {version: 1.10}}\n  then: allow\n"


@settings(max_examples=100)
@given(st.dictionaries(TEXTS, VALUES, min_size=1, max_size=3), st.booleans())
def test_what_is_written_reads_the_same(value, compact):
    text = dump(value, compact=compact)

    assert repr(plain(read_value(text.encode()))) == repr(value)
    assert plain(read_value(as_exported(text).encode())) == value


@pytest.mark.parametrize("start", STARTS.values(), ids=STARTS)
def test_a_preset_keeps_every_character(start):
    assert as_exported(start.source) == start.source


@pytest.mark.parametrize(
    ("source", "keeps_comment"),
    [
        (f"# why\nrules:\n{RULE}", True),
        (f"---\nrules:\n{RULE}# why", True),
        (f"\ufeff\n\nrules:  # why\n{RULE}\n\n".replace("\n", "\r\n"), True),
        ("# why\n   rules:\n   - then: allow\n     reason: |\n       One\n\n         # two\n", True),
        ("rules:\n- then: allow\n  reason: |+\n    # why\n\n", True),
        ("# why\nrules: [{then: allow,\nname: a}]", True),
        (f"```yaml\n# why\nrules:\n{RULE}```", False),
        (f"# why\nrules:\n{RULE}...\n", False),
        ('{"rules": [{"then": "allow", "name": "1.10"}]}', False),
    ],
)
def test_any_source_keeps_its_meaning_and_is_stable(source, keeps_comment):
    text = as_exported(source)
    document = f"phases: []\n{nested('policy', text)}\n# The next section\ncontracts: {{}}\n"
    value = read_value(document.encode())["policy"]
    again = Parts(document).text_under(["policy"], value) or dump(value, compact=True)

    assert read_policy(again) == read_policy(source)
    assert as_exported(again) == text
    assert ("# why" in text) == keeps_comment


def test_text_that_needs_an_anchor_from_elsewhere_is_written_afresh():
    document = "contracts:\n  a:\n    fields: &shared {x: fact}\n  b:\n    fields: *shared\n    thresholds: {y: 0.50}\n"
    value = read_value(document.encode())["contracts"]["b"]

    assert Parts(document).text_under(["contracts", "b"], value) is None
    assert as_written(read_value(dump(value).encode())) == {"fields": {"x": "fact"}, "thresholds": {"y": "0.50"}}
