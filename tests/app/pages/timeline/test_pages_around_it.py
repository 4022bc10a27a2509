"""The way back to a timeline, and the proposals that sit beside one."""

from tests.app.pages.timeline.reading import TASK, entry, link, marked


def test_the_link_back_to_the_timeline_finds_a_handoff_on_an_earlier_page(observe, read, short_pages):
    first = observe("ab")
    observe("bc cd de ef fg gh")
    back = link(read(f"/p/support/handoffs/{first.pk}"), "Timeline")
    assert marked(read(back.partition("#")[0])) == ["handoff-1"]


def test_a_proposal_offers_verdicts_only_to_those_who_can_give_them(agent, approver, second_approver, admin):
    agent.propose(task_ref="SUP-1", resolver="approver")
    for path in ("/p/support/decisions", TASK):
        pages = [
            person.browser.read(path).replace('class="box proposal" ', "")
            for person in (approver, admin, second_approver)
        ]
        assert ["Approve" in entry(page, "D-1") for page in pages] == [True, True, False]
        assert "Reject" not in entry(pages[-1], "D-1")
