"""A kind of card needs only its row: the rest of the product takes it from the table."""

from decisions.audit.verify import verify
from decisions.cards.kinds import CARD_KINDS, CardKind, VerdictType, new_card
from decisions.cards.storage import open_card
from handoffs.actors import SYSTEM
from handoffs.db.transaction import project_transaction
from handoffs.models import Role
from handrail.pages.timeline import paging
from tests.support.clients import refused

REFUSE = VerdictType("Refused", "bad", "refused it", is_rejection=True, requires="reason")
BUDGET = CardKind("Budget", Role.APPROVER, {"refuse": REFUSE}, template="cards/question.html")


def test_a_new_row_reaches_the_inbox_the_timeline_and_the_briefing(monkeypatch, project, agent, reviewer, approver):
    monkeypatch.setitem(CARD_KINDS, "budget", BUDGET)
    monkeypatch.setattr(paging, "_SHOWN_CARDS", [name for name, kind in CARD_KINDS.items() if kind.on_timeline])
    reviewer.approve(agent.hand_off())
    with project_transaction(project.pk) as log:
        fields = {"title": "Spend more?", "why": "it ran out", "detail": {"question": "Spend more?"}}
        open_card(
            new_card("budget", task=log.find_task("SUP-1"), blocks_agent=True, **fields), shown=1, by=SYSTEM, log=log
        )
    [card] = approver.cards()
    assert "Budget" in approver.browser.read("/")

    refused(reviewer.try_verdict(card, "refuse", reason="Too dear"), 403, "role_required")
    approver.verdict(card, "refuse", reason="Too dear")

    timeline = approver.browser.read("/p/support/tasks/SUP-1")
    assert ("Spend more?" in timeline, "Too dear" in timeline) == (True, True)
    assert "Refused" in approver.browser.read("/history")
    assert "Rejected, because: “Too dear” (about: “Spend more?”" in agent.markdown()
    verify(project.pk)
