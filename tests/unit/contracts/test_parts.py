import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoffs import citations
from handoffs.compare.diffs import line_changes
from handoffs.contracts.parsing import read_contract
from handoffs.contracts.paths import is_named
from handoffs.contracts.validate import problems_with
from handoffs.document import Document
from handoffs.errors import Invalid, Unreadable


@pytest.mark.parametrize(
    ("path", "wanted", "expected"),
    [
        ("research/summary.md", "summary.md", True),
        (".\\Research\\Summary.md", "research/summary.md", True),
        ("old-summary.md", "summary.md", False),
        ("summary.md.bak", "summary.md", False),
        ("summary.md/notes.txt", "summary.md", False),
        ("other/research/summary.md", "research/summary.md", False),
        ("drafts/a.md", "drafts/**/*.md", True),
        ("drafts/x/y/a.md", "drafts/**/*.md", True),
        ("drafts/x/a.md", "drafts/*.md", False),
        ("pages/[id].tsx", "[id].tsx", True),
    ],
)
def test_artifacts_are_matched_by_name_path_or_glob(path, wanted, expected):
    assert is_named(path, wanted) is expected


@pytest.mark.parametrize(
    ("text", "ref", "words"),
    [
        (" d-07 ", "D-7", ""),
        ("D-7: two years", "D-7", "two years"),
        ("Two years (D-7).", "D-7", "Two years"),
        ("Order vitamin D-3", None, "Order vitamin D-3"),
        ("D-3 tablets are cheaper", None, "D-3 tablets are cheaper"),
    ],
)
def test_citations(text, ref, words):
    assert citations.read(text) == citations.Citation(ref, words)


def test_a_changed_line_reads_as_old_then_new():
    before = "\n".join(["same"] * 10 + ["30 days", "end"])
    kinds = [kind for kind, _ in line_changes(before, before.replace("30", "45"))]
    assert kinds == ["same"] * 3 + ["gap"] + ["same"] * 3 + ["removed", "added", "same"]


KEYS = ["type", "enum", "const", "pattern", "format", "$ref", "$defs", "items", "allOf", "not", "properties"]
KEYS += ["required", "minimum", "multipleOf", "uniqueItems", "fields", "schema", "applies_to", "name", "thresholds"]
LEAVES = st.sampled_from([None, True, 0, 2, 0.1, 10**400, "", "#", "a", "string", "date", "(", "array", "number"])
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=2),
    max_leaves=5,
)


@given(VALUES, VALUES, st.booleans())
def test_a_contract_is_refused_with_its_own_error_or_can_check_anything(part, value, as_schema):
    text = json.dumps({"fields": {"a": {"schema": part}}} if as_schema else part)
    with suppress(Invalid, Unreadable):
        contract = read_contract(text, default_name="x")
        assert all(problem.message for problem in problems_with(Document(fields={"a": value}), contract, None))
