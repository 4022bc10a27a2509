"""After any sequence of writes, briefings and sign-offs hold only what stands. Planted faults are caught."""

import pytest

from decisions.briefings import gathering, people
from decisions.cards import signoff_cards
from decisions.lifecycle import retraction
from decisions.task_state import constraints
from handoffs.compare.drift import absent
from tests.system.promises.briefed import Briefed
from tests.system.promises.machine import always

pytestmark = [pytest.mark.django_db, pytest.mark.once]


def test_the_briefing_matches_the_model_after_every_step():
    Briefed.drive()


def also_standing(condition):
    return lambda stands: lambda verdict, task: condition(verdict) or stands(verdict, task)


def only(condition):
    return lambda work_of: lambda task: (handoff for handoff in work_of(task) if condition(handoff, task))


def forgetting_lifts(new_among):
    return lambda known, texts: absent(texts, [text for text, lifted_at in known if lifted_at is None])


if_revoked = also_standing(lambda verdict: verdict.handoff_status == "withdrawn")
if_outdated = also_standing(lambda verdict: verdict.digest != verdict.review.digest)
if_decided = also_standing(lambda verdict: "decide" in verdict.detail)
sent_in_the_phase = only(lambda handoff, task: handoff.phase_index == task.phase_index)
not_sent_back = only(lambda handoff, task: handoff.status != "rejected")
REVOKING, SIGNING = ["report_again_and_be_revoked"], ["hand_over_for_the_next_phase", "write_a_note"]
# For each fault: where it is planted, a function from the real code to the faulty, the moves that meet it, and what
# the machine finds wrong.
FAULTS = {
    "a revoked approval is quoted": (people, "_stands", if_revoked, REVOKING, "briefing's answers"),
    "a revocation is left out": (people, "revocations", always(()), REVOKING, "briefing's revocations"),
    "what revoked work replaced is lost": (retraction, "retract", always(None), REVOKING, "'s (checks|completed)"),
    "a discarded approval is quoted": (people, "_stands", if_outdated, ["ask_to_act"], "briefing's answers"),
    "an edit that waits is not shown": (gathering, "opening", always(""), ["ask_to_act"], "briefing's awaiting"),
    "an answer outlives its decision": (people, "_stands", if_decided, ["ask_and_answer"], "briefing's answers"),
    "a lifted constraint comes back": (constraints, "new_among", forgetting_lifts, ["lift", "transfer"], "constraints"),
    "work counts where it was sent": (signoff_cards, "_work_of_phase", sent_in_the_phase, SIGNING, "the sign-off"),
    "sending back hides a failure": (signoff_cards, "_work_of_phase", not_sent_back, SIGNING, "the sign-off"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_it_catches_a_planted_fault(monkeypatch, fault):
    place, name, spoil, moves, complaint = FAULTS[fault]
    monkeypatch.setattr(place, name, spoil(getattr(place, name)))
    with pytest.raises(AssertionError, match=complaint):
        Briefed.limited_to(*moves).drive()
