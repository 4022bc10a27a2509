"""No sequence of writes lets something run that should not. Each planted fault shows that the machine can tell."""

from dataclasses import replace

import pytest

from decisions.cards import approvals
from decisions.lifecycle import assessment, checking, operations, retries, transitions
from decisions.reviews import edits, effects, verdicts
from handoffs.contracts.values import Values
from handoffs.obligations import Obligations
from handoffs.projects import roles
from handrail.mcp.rest import Rest
from tests.system.promises.desk import Desk
from tests.system.promises.machine import always

pytestmark = pytest.mark.django_db


def test_no_sequence_of_writes_breaks_a_promise():
    Desk.drive()


def keeping_the_whole_edit(changes_in):
    return lambda edit, review, handoff: edit


def anywhere(find):
    return lambda values, name, within=None: find(values, name)


def unless_edited(set_terms):
    return lambda review, ruling, now: None if review.edit else set_terms(review, ruling, now=now)


def on_handoffs_only(is_barred):
    return lambda review, name: review.kind == "handoff" and is_barred(review, name)


def without_the_operation_key(post):
    return lambda rest, path, body: post(rest, path, {name: body[name] for name in body if name != "operation_key"})


def ruling_on_the_original(assess):
    return lambda project, handoff, *edit: replace(
        assess(project, handoff, *edit), ruling=assess(project, handoff).ruling
    )


EDITING, RETRYING = "approve_while_another_edits", "start_crash_and_try_again"
# For each fault: where it is planted, a function from the real code to the faulty, the move that meets it, and the
# machine's complaint.
FAULTS = {
    "digests are not compared": (verdicts, "was_shown", always(True), EDITING, "promise 2"),
    "a second grant is not stopped": (operations, "is_under_way", always(False), RETRYING, "granted twice"),
    "an edit skips the contract": (
        checking,
        "check_again",
        always(([], Obligations())),
        EDITING,
        "against the contract",
    ),
    "an edit skips the policy": (assessment, "assess", ruling_on_the_original, EDITING, "the policy|not by enough"),
    "an edit keeps the laxer rule": (transitions, "set_terms", unless_edited, EDITING, "not by enough"),
    "an edit of nothing is an edit": (edits, "changes_in", keeping_the_whole_edit, EDITING, "an edit of nothing"),
    "a value counts anywhere": (Values, "find", anywhere, "send_the_amount_beside_the_arguments", "will not get"),
    "one person allows a retry": (retries, "set_terms", always(False), RETRYING, "granted twice"),
    "a barred person allows a retry": (approvals, "is_barred", on_handoffs_only, RETRYING, "granted twice"),
    "a key is not read again": (roles, "_require_live_key", always(None), "revoke_the_key_under_a_write", "revoked"),
    "a loop takes two verdicts": (effects, "_approve_released", always(None), "answer_a_loop", "a second verdict"),
    "MCP drops a field": (Rest, "post", without_the_operation_key, RETRYING, "granted twice"),
}


@pytest.mark.once
@pytest.mark.parametrize("fault", FAULTS)
def test_it_catches_a_planted_fault(monkeypatch, fault):
    place, name, spoil, move, complaint = FAULTS[fault]
    monkeypatch.setattr(place, name, spoil(getattr(place, name)))
    with pytest.raises(AssertionError, match=complaint):
        Desk.limited_to(move).drive()
