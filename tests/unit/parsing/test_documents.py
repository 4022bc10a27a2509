import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoffs.document import Document
from handoffs.errors import Unreadable
from handoffs.parsing.documents import DOCUMENT, document_from, read_document
from tests.support.clients import SAMPLES


def read(value):
    return read_document(json.dumps(value).encode()).as_json()


def test_the_brief_is_read_under_the_fixed_names():
    assert read_document((SAMPLES / "handoffs/brief.json").read_bytes()).as_json() == {
        "kind": "transfer",
        "task_ref": "SUP-14",
        "goal": "Renew the freight agreement",
        "allowed_next_action": "Draft clauses 1 to 3; send nothing",
        "acceptance": ["Each clause cites the term sheet"],
        "decisions": ["Keep last year's payment terms, as the buyer agreed"],
        "checks": [
            {"claim": "Term sheet is signed by both sides", "result": "passed"},
            {"claim": "Insurance certificate is current", "result": "not_performed"},
        ],
        "sources": [{"ref": "term-sheet.pdf", "access": "unchecked"}],
    }


@pytest.mark.parametrize(
    ("name", "spellings", "expected"),
    [
        ("task_ref", ["task_id", "taskRef", "Task-Ref", "TASK REF", " task_ref "], "x"),
        ("from", ["from_agent", "sender", "FromAgent"], "x"),
        ("to", ["to_agent", "receiver"], "x"),
        ("summary", ["message"], "x"),
        ("allowed_next_action", ["next_task", "nextAction", "next step", "task"], "x"),
        ("acceptance", ["acceptance_criteria"], ["x"]),
        ("decisions", ["decision"], ["x"]),
        ("completed", ["completedSteps"], ["x"]),
        ("open_questions", ["questions"], [{"question": "x"}]),
        ("run", ["run_id", "runId"], {"id": "x"}),
    ],
)
def test_aliases(name, spellings, expected):
    for spelling in (name, *spellings):
        assert read({spelling: " x "}) == {"kind": "transfer", name: expected}


@pytest.mark.parametrize(
    ("sent", "names"),
    [
        ({"to": "a", "receiver": "b"}, ("to", "receiver")),
        ({"taskRef": "A", "task_ref": "B"}, ("taskRef", "task_ref")),
        ({"run": "1", "run_id": "2"}, ("run", "run_id")),
        ({"maxPages": 1, "fields": {"max_pages": True}}, ("maxPages", "max_pages")),
    ],
)
def test_spellings_that_disagree_are_both_named(sent, names):
    with pytest.raises(Unreadable) as error:
        read(sent)
    assert all(f"`{name}`" in error.value.message for name in names)


def test_spellings_that_agree_are_one():
    assert read({"to": "a", "receiver": " a", "to_agent": None})["to"] == "a"


def test_other_keys_are_kept_at_every_level():
    document = read({"Max Pages": 12, "fields": {"a": None}, "sources": {"ref": "x", "pageCount": 3}})
    assert document["fields"] == {"Max Pages": 12, "a": None}
    assert document["sources"][0]["fields"] == {"pageCount": 3}


def test_numbers_are_text_as_typed_where_text_is_meant_and_exact_elsewhere():
    document = read_document(b'{"task_ref": 1.10, "arguments": {"Big-Id": 9007199254740993, "x": 1e16, "y": 0.50}}')
    assert document.task_ref == "1.10"
    assert json.dumps(document.arguments) == '{"Big-Id": 9007199254740993, "x": 1e+16, "y": 0.5}'


def test_a_check_with_no_result_has_not_passed():
    assert read({"checks": ["Tests pass"]})["checks"] == [{"claim": "Tests pass", "result": "not_performed"}]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings(encoding):
    assert read_document('{"goal": "Köp 東京"}\r\n'.encode(encoding)).goal == "Köp 東京"


@pytest.mark.parametrize("kind", ["ACTION", "Action.", "ａｃｔｉｏｎ"])
def test_a_keyword_however_it_is_typed(kind):
    assert read({"kind": kind}) == {"kind": "action"}


def test_text_is_kept_whole():
    assert read({"text": "  # Note\r\n\r\n"})["text"] == "  # Note\n\n"


@pytest.mark.parametrize(
    ("raw", "canonical"),
    [
        (b'{"checksum": "x", "Artifacts": [{"size": 1.50, "Path": " a "}]}', b'[{"Path":" a ","size":1.5}]'),
        (b"checksum: x\nartifacts: {path: a, size: 12}", b'{"path":"a","size":12}'),
        (b'{"checksum": "x"}', b"[]"),
    ],
)
def test_the_digest_is_of_the_artifacts_as_sent(raw, canonical):
    assert read_document(raw).sent_artifacts_digest == hashlib.sha256(canonical).hexdigest()


@pytest.mark.parametrize(
    "sent",
    [
        {"artifacts": ["a"], "sent_artifacts_digest": "forged"},
        {"checksum": "x", "artifacts": [{"path": "a", "size": 2**53 + 1}]},
    ],
)
def test_there_is_no_digest_without_a_checksum_or_a_canonical_form(sent):
    assert read_document(json.dumps(sent).encode()).sent_artifacts_digest == ""


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["claim", "ref", "path", "finding", "confidence", "id", "fields"]), inner)
    ),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from([*DOCUMENT.readers, "fields", "other"]), json_values, max_size=4))
def test_any_object_is_refused_or_read_and_then_reads_the_same_again(value):
    try:
        document = read(value)
    except Unreadable:
        return
    assert read(document) == document == Document.model_validate(document).as_json()


def test_a_report_that_opens_with_a_heading_is_listed_without_its_marks():
    assert document_from({"kind": "note", "summary": "## Found it"}).headline() == "Found it"
    assert document_from({"allowed_next_action": "# rm -rf"}).headline() == "# rm -rf"
