import pickle

import pytest
from handrail_client import (
    ArtifactMismatch,
    Expired,
    Handrail,
    Incomplete,
    NotConfigured,
    Refused,
    Rejected,
    StillPending,
    Superseded,
    Withdrawn,
    artifact,
    checksum,
    verify_artifacts,
)

from tests.ecosystem.clients.python_support import TRANSFER, judged, set_policy
from tests.support.clients import codes, ok


def test_a_task_from_its_first_handoff_to_its_end(handrail, reviewer):
    handrail.open_task("SUP-1", goal="Renew the lease")
    edit = {"allowed_next_action": "Draft clause 1 only"}

    handoff = judged(reviewer, lambda: handrail.hand_off("SUP-1", constraints=["No fees"], **TRANSFER), edit=edit)

    assert (handoff.status, handoff.allowed_next_action, handoff.edited) == ("approved", "Draft clause 1 only", True)
    assert "Draft clause 1 only" in handrail.briefing("SUP-1", agent="drafter")
    assert handrail.briefing_data("SUP-1").keys() == reviewer.briefing().keys()
    back = handrail.readback(handoff, goal="Renew the lease", constraint="No fees", first_action="Draft clause 1")
    assert (back.matches, back.raw["agent"]) == (True, "drafter")
    assert handrail.note("SUP-1", "Clause 1 is drafted", sender="drafter").status == "recorded"
    assert handrail.finish("SUP-1", "Done")["state"] == handrail.get_task("SUP-1")["state"] == "done"


def test_a_batch_has_a_result_for_each_document(handrail):
    whole = {"task_ref": "SUP-1", "from": "a", "to": "b", "allowed_next_action": "Draft", "sources": ["a.pdf"]}
    documents = [whole | {"sources": []}, {"kind": "memo"}, whole]

    thin, unreadable, sent = handrail.submit_batch(iter(documents), idempotency_key="monday")

    assert (type(thin.error), codes(thin.error.problems)) == (Incomplete, ["missing_evidence"])
    assert (type(unreadable.error), unreadable.status, unreadable.handoff) == (Refused, 400, None)
    assert (sent.status, sent.handoff.status, sent.error) == (201, "pending", None)
    assert handrail.submit_batch(documents, idempotency_key="monday")[0].handoff.id == thin.handoff.id
    with pytest.raises(Refused, match="at most 100"):
        handrail.submit_batch([whole] * 101)


def test_each_end_has_its_own_error(handrail, reviewer, admin):
    with pytest.raises(Incomplete, match="allowed_next_action") as incomplete:
        handrail.hand_off("SUP-1", sender="researcher", to="drafter")
    assert codes(incomplete.value.problems) == ["missing_field", "missing_evidence"]
    assert handrail.check({"to": "drafter"}) == incomplete.value.problems

    with pytest.raises(Rejected) as rejected:
        judged(reviewer, lambda: handrail.hand_off("SUP-1", **TRANSFER), "reject", reason="Too early")
    copy = pickle.loads(pickle.dumps(rejected.value))
    assert (type(copy), copy.reason, str(copy)) == (Rejected, "Too early", "This transfer was rejected. Too early")

    with pytest.raises(StillPending) as pending:
        handrail.hand_off("SUP-2", timeout=0.05, **TRANSFER)
    assert pending.value.handoff.allowed_next_action == ""
    newer = handrail.hand_off("SUP-2", wait=False, goal="Another", **TRANSFER)
    with pytest.raises(Superseded):
        handrail.wait_for(pending.value.handoff)
    handrail.withdraw(newer, "Changed my mind")
    with pytest.raises(Withdrawn, match="Changed my mind"):
        handrail.wait_for(newer.id)

    set_policy(admin, {"when": {"kind": "transfer"}, "then": "deny", "reason": "Not today"})
    with pytest.raises(Rejected, match="Not today"):
        handrail.hand_off("SUP-3", wait=False, **TRANSFER)


def test_silence_expires(server, agent, admin):
    set_policy(admin, {"when": {"kind": "transfer"}, "then": "review", "expires_after": "1s"})

    with pytest.raises(Expired):
        Handrail(server.url, agent.key).hand_off("SUP-1", **TRANSFER)


def test_proposals_questions_and_signoffs(handrail, approver, admin):
    ok(admin.post("/tasks", {"ref": "SUP-1", "phases": ["Draft", "Send"]}))
    assert handrail.propose("Never call at night", rule=True).status == "proposed"
    approver.reject(approver.cards()[0])

    def propose():
        return handrail.propose("Which term?", task="SUP-1", options=["12", "24"], wait=True)

    decision = judged(approver, propose, option="24")
    assert (decision.ref, decision.status, decision.option) == ("D-2", "approved", "24")
    assert judged(approver, lambda: handrail.ask("SUP-1", "Which law?"), "answer", answer="Irish").answer == "Irish"
    with pytest.raises(Rejected, match=r"sign-off was rejected\. Too thin"):
        judged(approver, lambda: handrail.request_signoff("SUP-1"), "reject", reason="Too thin")
    assert judged(approver, lambda: handrail.request_signoff("SUP-1", summary="Longer")).verdict == "approve"
    assert handrail.get_task("SUP-1")["phase"] == "Send"

    question = handrail.ask("SUP-1", "Still there?", wait=False)
    with pytest.raises(StillPending):
        handrail.wait_for_review(question, timeout=0)
    ok(admin.patch("/tasks/SUP-1", {"state": "closed", "reason": "Dropped"}))
    with pytest.raises(Withdrawn):
        handrail.wait_for_review(question.id)


def test_memory(handrail):
    assert handrail.recall("customers", "a/b?") is None
    handrail.remember("customers", "a/b?", {"tier": 1}, expected_version=0)
    handrail.remember("customers", "a/b?", {"id": 2**70}, agent="drafter")

    with pytest.raises(Refused) as refusal:
        handrail.remember("customers", "a/b?", None, expected_version=1)

    assert (refusal.value.status, refusal.value.code) == (409, "version_conflict")
    assert handrail.recall("customers", "a/b?").value == {"id": 2**70}
    assert handrail.recall("customers", "a/b?", version=1).value == {"tier": 1}
    assert [item.version for item in handrail.search_memory("customers", history=True)] == [1, 2]
    assert [item.author for item in handrail.search_memory(text="id")] == ["drafter"]
    assert [handrail.delete_memory("customers", "a/b?") for _ in range(2)] == [2, 0]
    assert handrail.search_memory("customers", history=True) == []


def test_a_ref_stays_text_in_a_path(server, agent):
    handrail = Handrail(server.url + "/api/v1/", f" {agent.key}\r\n")
    for ref in ("org/repo#12", "a b?c=%41", "Größe ✓", "v1.2"):
        handrail.note(ref, f"About {ref}")
        assert handrail.get_task(ref)["ref"] == ref
        assert f"About {ref}" in str(handrail.briefing_data(ref))


def test_artifacts_are_hashed_and_verified(server, agent, routing, tmp_path):
    (tmp_path / "draft.md").write_bytes("\ufeffGröße\r\n".encode())
    (tmp_path / "logo.png").write_bytes(b"\x89PNG\0")
    items = [artifact(tmp_path / name, root=tmp_path, show=True) for name in ("draft.md", "logo.png")]
    handrail = Handrail(server.url, agent.key)

    handoff = handrail.hand_off("SUP-1", artifacts=items, **TRANSFER)

    assert [(item["path"], "content" in item) for item in items] == [("draft.md", True), ("logo.png", False)]
    assert handoff.raw["checksum"] == "matches"
    assert verify_artifacts(handoff, root=tmp_path) == [tmp_path / "draft.md", tmp_path / "logo.png"]
    with pytest.raises(Incomplete, match="`checksum` does not match"):
        handrail.hand_off("SUP-2", artifacts=items, checksum=checksum(items[:1]), **TRANSFER)

    (tmp_path / "draft.md").write_text("Changed")
    (tmp_path / "logo.png").unlink()
    others = ["unhashed.md", {**items[0], "path": "../outside.md"}]
    with pytest.raises(ArtifactMismatch) as mismatch:
        verify_artifacts({"artifacts": items + others, "checksum": checksum(items)}, root=tmp_path)
    causes = ["checksum", "has changed", "is missing", "no SHA-256", "is outside"]
    assert all(cause in said for cause, said in zip(causes, mismatch.value.mismatches, strict=True))


@pytest.mark.parametrize(
    ("url", "key", "named"),
    [
        ("", "k", "HANDRAIL_URL"),
        ("localhost:8000", "k", "HANDRAIL_URL"),
        ("http://127.0.0.1:port", "k", "HANDRAIL_URL"),
        ("http://127.0.0.1", "", "HANDRAIL_KEY"),
        ("http://127.0.0.1", "“key”", "HANDRAIL_KEY"),
    ],
)
def test_a_bad_setting_is_named(url, key, named):
    with pytest.raises(NotConfigured, match=named):
        Handrail(url, key)
