"""What is always incomplete, contract or not."""

import hashlib

import pytest

from tests.support.clients import codes, ok, refused


def problems(agent, **fields):
    return codes(refused(agent.try_hand_off(**fields), 422, "incomplete")["problems"])


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.mark.parametrize("access", ["denied", "Missing"])
def test_a_source_that_cannot_be_opened(agent, access):
    assert problems(agent, sources=["a", {"ref": "b", "access": access}]) == ["source_unavailable"]


def test_a_checksum_covers_the_artifacts_as_they_were_sent(agent):
    artifacts = [{"Path": "å.md", "size": 1.0}, "b.md"]
    checksum = "sha256:" + sha256('[{"Path":"å.md","size":1},"b.md"]')

    assert agent.hand_off(artifacts=artifacts, checksum=checksum)["checksum"] == "matches"
    assert problems(agent, artifacts=artifacts[:1], checksum=checksum) == ["checksum_mismatch"]


@pytest.mark.parametrize(("artifact", "checksum"), [("a", "md5:0cc175b9"), ({"path": "a", "n": 2**60}, "sha256:00")])
def test_a_checksum_that_cannot_be_compared_is_shown_as_not_checked(agent, viewer, artifact, checksum):
    handoff = agent.hand_off(artifacts=[artifact], checksum=checksum)
    assert (handoff["checksum"], handoff["document"]["checksum"]) == ("not_checked", checksum)
    assert '"flagged">not checked' in viewer.browser.read(handoff["url"])


def test_an_artifacts_hash_covers_every_byte_of_its_content(agent):
    artifact = {"path": "a.md", "content": " Line\r\n", "sha256": sha256(" Line\r\n").upper()}
    ok(agent.try_hand_off(artifacts=artifact))
    assert problems(agent, artifacts=artifact | {"content": "Line"}) == ["artifact_hash_mismatch"]


def test_previous_must_be_the_latest_approved_transfer(agent, routing):
    first = agent.hand_off("a", "b")
    second = agent.hand_off("b", "c", previous=first["id"])

    answer = refused(agent.try_hand_off("c", "d", previous=first["id"]), 422, "incomplete")
    assert codes(answer["problems"]) == ["stale_previous"]
    assert second["id"] in answer["detail"]


def test_only_a_decision_in_force_for_this_task_can_be_cited(agent, approver, outsider):
    approver.approve(agent.propose("Old"))
    approver.approve(agent.propose("New", replaces="D-1"))
    agent.propose("Undecided")
    approver.approve(agent.propose("Theirs", task_ref="SUP-2"))
    approver.reject(agent.propose("Refused"))

    assert agent.hand_off(decisions="D-2")["flags"] == []
    assert problems(agent, decisions=["D-1", "D-3", "D-4", "D-5", "D-6"]) == [
        "decision_replaced",
        "decision_not_approved",
        "decision_out_of_scope",
        "decision_not_approved",
        "unknown_decision",
    ]
    assert problems(outsider, decisions="D-2") == ["unknown_decision"]


def test_yaml_a_fenced_reply_and_a_note_come_through_the_same_door(agent):
    fenced = 'Here is the handoff:\n```json\n{"task": "Go", "sources": "a"}\n```\n'
    assert ok(agent.post("/handoffs", fenced.encode("utf-16")))["status"] == "pending"
    assert ok(agent.post("/handoffs", "task: Go on\nsources: [a]\n"))["status"] == "pending"

    text = "## Completed\n- Clause 1\n\n## Not completed\n- Clause 2\n"
    headers = {"Content-Type": "text/markdown"}
    note = ok(agent.request("POST", "/handoffs?task_ref=SUP-1&from=drafter", content=text, headers=headers))
    assert (note["status"], note["task_ref"], note["from"]) == ("recorded", "SUP-1", "drafter")
    assert (note["document"]["completed"], note["document"]["planned"]) == (["Clause 1"], ["Clause 2"])
    empty = agent.request("POST", "/handoffs", content="# Handoff\n## Completed\n- TBD\n", headers=headers)
    assert codes(refused(empty, 422, "incomplete")["problems"]) == ["missing_content"]


def test_invisible_text_is_blank_and_arguments_go_by_their_own_name(agent):
    assert problems(agent, action="\u200b", sources="\u200b \u2060") == ["missing_field", "missing_evidence"]
    assert problems(agent, kind="action", tool="refund", args={"amount": 5}) == ["missing_field"]
