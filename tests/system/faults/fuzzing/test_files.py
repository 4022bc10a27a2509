"""Each reader of a file or a text gives a result or its own error, whatever it is given, and does not hang."""

import gzip
import json
import zipfile
from contextlib import suppress
from io import BytesIO

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from decisions.audit.verify import Head
from decisions.policy.parsing import read_policy
from decisions.suggestions.writing import with_rule
from decisions.verdict_history.records import replay_file
from handoffs.checks.uploads import mask_upload, screen_upload
from handoffs.compare.patches import lines_of, read_patch
from handoffs.compare.revisions import between_patches
from handoffs.compare.tool_edits import arguments_shown
from handoffs.errors import Refused
from handoffs.keyring import read_keys
from handoffs.masking.masker import Masker
from handoffs.masking.settings import KINDS
from handoffs.masks import unmasked
from handoffs.parsing.note_files import is_one_document, read_folder
from handoffs.parsing.text import storable
from handrail.audit.forgetting.file_texts import texts_of
from handrail.audit.forgetting.terms import Terms
from handrail.mcp.oauth import documents
from handrail.notifications.transports import outgoing
from handrail.notifications.transports.outcomes import Undelivered
from handrail.rendering import numbered
from handrail.web.line_drafts import as_json, read_drafts
from tests.support.clients import ok
from tests.support.code_review import FIRST, SECOND, diff_of
from tests.system.faults.fuzzing.inputs import (
    SIGNS,
    a_byte,
    a_value,
    a_word,
    as_bytes,
    fuzz,
    no_hang,
    pumped,
    spoilt,
    written_out,
)
from tests.system.faults.fuzzing.test_requests import EDIT, LETTER, POLICY, REFUND

DIFF = diff_of(FIRST)["content"]
GIT_DIFF = (
    f"diff --git a/old.py b/pay.py\nold mode 100644\nnew mode 100755\nrename from old.py\nrename to pay.py\n{DIFF}"
    "\\ No newline at end of file\ndiff --git a/new.py b/new.py\n--- /dev/null\n+++ b/new.py\n@@ -0,0 +1 @@\n+go()\n"
)
DIFF_PIECES = [*SIGNS, "--- a/x\n", "+++ b/x\n", "@@ -1,2 +1,2 @@\n", "diff --git ", "\n+a", "\n-a", "\n a", '"""']
PERSONAL = [*SIGNS, "a@", ".com", "+44 ", "4111 ", "GB82", "%40", "&#64;", "\\u0040", "(0)", "tel:", "Phone: "]
CLIENT = {
    "client_id": "https://app.example.com/client.json",
    "client_name": "Desk",
    "redirect_uris": ["https://app.example.com/back"],
    "grant_types": ["authorization_code"],
    "token_endpoint_auth_method": "none",
}
NOTE = "---\nto: drafter\n---\n# Handoff\n\n## Goal\nRenew the lease\n\n## Checks\n- [x] Dates: passed\n"


def masker():
    return Masker(b"key", {"kinds": KINDS, "fields": [], "phone_regions": ["GB"]})


def zipped(compression):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        archive.writestr(zipfile.ZipInfo("word/léttre.xml"), f"<w:p>{LETTER}</w:p>", compression)
    return file.getvalue()


def read_diff(text):
    lines = list(read_patch(text))
    assert [line.text for line in lines] == lines_of(text)
    numbered.diff(lines, "pay.py", {}, numbered.Budget())
    arguments_shown(EDIT["arguments"], texts=[], diffs=[text])
    for pair in ((text, diff_of(SECOND)["content"]), (GIT_DIFF, text), (text, text)):
        if revision := between_patches(*pair):
            numbered.diff(revision.lines, "pay.py", {}, numbered.Budget())


@fuzz(40, 3000)
@given(spoilt(a_word, DIFF, GIT_DIFF))
def test_a_diff(text):
    with no_hang():
        read_diff(text)


@fuzz(3, 100)
@given(pumped(DIFF_PIECES))
def test_a_long_diff(parts):
    with no_hang():
        read_diff(DIFF + written_out(*parts))


@fuzz(40, 3000)
@given(spoilt(a_word, f"{LETTER}Card 4111-1111-1111-1111, phone (020) 7946 0958, mailto:a.b%40example.co.uk"))
def test_masked_text_comes_back_exactly(text):
    own = masker()
    assert unmasked(own.value(text), own.originals) == text


@fuzz(3, 100)
@given(pumped(PERSONAL))
def test_a_long_text_file_is_scanned_masked_and_searched(parts):
    text = written_out(*parts)
    with no_hang():
        mask_upload(screen_upload(text.encode(), name="a.txt", claimed_type=""), masker())
    with no_hang():
        Terms(["a@example.com", "+44 20 7946 0958", "a a"]).excerpt(text)


@fuzz(60, 5000)
@given(
    spoilt(a_byte, zipped(zipfile.ZIP_STORED), zipped(zipfile.ZIP_DEFLATED), gzip.compress(LETTER.encode(), mtime=0))
)
def test_a_damaged_archive_is_still_searched_for_a_person(data):
    texts, _ = texts_of(data)
    assert all(isinstance(text, str) for text in texts)


@fuzz(40, 2000)
@given(spoilt(a_word, "The Customer-Name", "<customer@example.com>", "+44 (20) 7946-0958"), spoilt(a_word, LETTER))
def test_a_term_to_forget(term, text):
    with no_hang():
        if excerpt := Terms([term]).excerpt(f"{text} {term} {text}"):
            assert excerpt.words


@fuzz(30, 1000)
@given(spoilt(a_value, [{"artifact": "pay.py", "line": 8, "text": "Too many", "version": "1", "quote": "retries"}]))
def test_draft_comments_that_are_read_can_be_written_again(drafts):
    with suppress(Refused):
        read = read_drafts(json.dumps(drafts))
        assert read_drafts(as_json(read)) == read


@fuzz(30, 1000)
@example(CLIENT)
@given(spoilt(a_value, CLIENT) | spoilt(a_word, json.dumps(CLIENT)))
def test_the_metadata_document_of_an_mcp_client(document):
    try:
        client = documents._read(as_bytes(document), CLIENT["client_id"], "app.example.com")
    except ValueError as error:
        assert str(error).startswith(("It ", "Its "))  # noqa: PT017
        assert document != CLIENT
    else:
        assert all(storable(text) == text for text in (client.name, *client.redirect_uris))


@pytest.mark.once
def test_an_export_of_verdicts(agent, admin, tmp_path):
    admin.reject(ok(agent.post("/handoffs", REFUND)))
    second = ok(agent.post("/handoffs", REFUND | {"task_ref": "T-2"}))
    admin.approve(second, edit={"arguments": {"order": "A-17", "amount": 20}})
    export, file, policy = admin.get("/verdicts/export").text, tmp_path / "verdicts.jsonl", read_policy(POLICY)
    as_lines = spoilt(a_value, [json.loads(line) for line in export.splitlines()])

    @fuzz(60, 1500)
    @given(spoilt(a_word, export).map(as_bytes) | as_lines.map(lambda lines: b"\n".join(map(as_bytes, lines))))
    def check(data):
        file.write_bytes(data)
        with no_hang():
            json.dumps(replay_file(policy, file).as_json())

    check()
    file.write_text(export)
    assert replay_file(policy, file).tested == 2


def test_a_folder_of_notes_and_a_file_of_keys(tmp_path):
    keys = f"# The first key encrypts.\n{'a1' * 32}\r\n{'b2' * 32}\n"
    saved = [text.encode(encoding) for text in (NOTE, keys) for encoding in ("utf-8", "utf-8-sig", "utf-16")]

    @fuzz(30, 1500)
    @given(st.one_of(spoilt(a_byte, *saved), spoilt(a_word, NOTE, keys).map(as_bytes)))
    def check(data):
        (file := tmp_path / "note.md").write_bytes(data)
        for read in (lambda: list(read_folder(tmp_path)), lambda: read_keys(file), lambda: is_one_document(file, "a")):
            with no_hang():
                read()

    check()


def test_a_suggested_rule_is_added_to_a_policy_as_it_is_or_not_at_all():
    policies, added = (POLICY, "# None yet\r\nrules: []\r\n", json.dumps(yaml.safe_load(POLICY), indent="\t")), []

    @fuzz(20, 1500)
    @example(POLICY, "Ask", 1)
    @given(spoilt(a_word, *policies).map(storable), spoilt(a_word, "Ask the customer").map(storable), st.integers(0, 2))
    def check(source, value, index):
        rule = {"when": {"tool": "refund", "arguments": {"note": value}}, "then": "allow"}
        with no_hang():
            rules = list(read_policy(source).rules)
            rules.insert(index := min(index, len(rules)), read_policy(json.dumps({"rules": [rule]})).rules[0])
            added.append(with_rule(source, rule, index)[0])
            assert list(read_policy(added[-1]).rules) == rules

    check()
    assert added


@fuzz(30, 2000)
@given(spoilt(a_word, "120", "Fri, 15 Jan 2027 08:00:00 GMT", "15 Jan 27 08:00 +0100"))
def test_a_receiver_can_ask_for_a_rest_of_an_hour_at_most(retry_after):
    with pytest.raises(Undelivered) as refusal:
        outgoing._require_success(429, retry_after)
    assert 0 <= refusal.value.retry_after <= 3600


@fuzz(30, 1000)
@given(spoilt(a_word, f"support:12:{'a1' * 32}"))
def test_the_head_of_an_event_log_is_read_exactly(text):
    with suppress(Refused):
        assert str(Head.read(text)) == text.strip().lower()
