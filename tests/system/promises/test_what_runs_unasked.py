"""No sequence of writes gets a request past a total or a pause, or stretches a standing approval or a bulk verdict."""

import pytest

from decisions.policy.totals import running
from decisions.reviews import verdicts
from decisions.standing import covering, granting
from handoffs.models import Handoff
from tests.system.promises.machine import always
from tests.system.promises.till import Till

pytestmark = pytest.mark.django_db


def test_every_request_ends_where_the_account_says():
    Till.drive()


TOO_MUCH = "it is approved, and should be"
# For each fault: where it is planted, its faulty replacement, the moves that meet it, and the machine's complaint.
FAULTS = {
    "a total forgets earlier parts": (running, "exchange", always(None), ["split_a_refund"], TOO_MUCH),
    "uses are not counted": (granting, "use", always(None), ["stop_asking"], TOO_MUCH),
    "it gives more than its maker could": (
        covering,
        "_could_approve_alone",
        always(True),
        ["stop_asking"],
        TOO_MUCH,
    ),
    "it covers what it does not match": (covering, "covers", always(True), ["stop_asking"], TOO_MUCH),
    "a pause covers nothing": (
        Handoff,
        "pause_in",
        always(None),
        ["pause", "ask_once", "start"],
        f"{TOO_MUCH}|a start",
    ),
    "an item's digest is ignored": (verdicts, "was_shown", always(True), ["decide_many"], "by itself"),
}


@pytest.mark.once
@pytest.mark.parametrize("fault", FAULTS)
def test_it_catches_a_planted_fault(monkeypatch, fault):
    place, name, spoil, moves, complaint = FAULTS[fault]
    monkeypatch.setattr(place, name, spoil(getattr(place, name)))
    with pytest.raises(AssertionError, match=complaint):
        Till.limited_to(*moves).drive()
