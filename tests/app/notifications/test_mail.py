import socket
from urllib.parse import urlsplit

import pytest

from decisions.intake.importing import import_handoffs
from decisions.intake.submission import submit
from decisions.models import Review
from decisions.reviews.assignment import assign
from handoffs.actors import COMMAND_LINE, Actor
from handoffs.document import Document
from handoffs.models import Member, Person, Project
from handrail.notifications import work
from handrail.notifications.models import Cursor, Delivery
from handrail.notifications.preferences import choose
from tests.app.notifications.running import run_all
from tests.support.clients import Browser, agent_of, later, ok
from tests.support.mail import links_in, text_of

EVERYONE = ["admin", "approver", "reviewer", "second-approver"]


@pytest.fixture(autouse=True)
def _team(mailbox, agent, viewer, reviewer, approver, second_approver, admin, outsider):
    for person in Person.objects.all():
        Person.objects.filter(pk=person.pk).update(email=f"{person.username}@example.com")


def told(mailbox, seconds=16):
    """Who gets mail by then, besides those who have been counted before."""
    run_all(seconds)
    names = sorted(address.partition("@")[0] for message in mailbox.messages for address in message.recipients)
    mailbox.read, mailbox.messages[:] = list(mailbox.messages), []
    return names


def review_actions(admin, terms):
    ok(admin.put("/policy", f"rules:\n- {{when: {{kind: action}}, then: review, {terms}}}"))


def test_those_who_can_decide_get_the_ask_and_a_link_that_decides_nothing(project, agent, reviewer, mailbox):
    """Scenario 17: a scanner fetches every link, without a session or in the reader's own browser."""
    handoff = agent.hand_off(action="Draft clause 4")
    assert told(mailbox) == EVERYONE
    message = mailbox.read[0]
    assert message["Subject"] == "To review in Support: “Draft clause 4”"
    links = [urlsplit(link).path for link in (*links_in(message), message["List-Unsubscribe"].strip("<>"))]
    assert links[0] == f"/reviews/{handoff['review']['id']}"

    events = project.events.count()
    for scanner in (Browser(), reviewer.browser):
        for link in links:
            assert [scanner.request(method, link, True).status_code for method in ("HEAD", "GET")] == [200, 200]

    assert project.events.count() == events
    assert "Draft clause 4" in reviewer.browser.read(links[0])
    assert reviewer.approve(handoff)["status"] == "approved"
    agent.hand_off(task_ref="SUP-2")
    assert told(mailbox, 400) == EVERYONE


def test_200_reviews_in_a_minute_make_two_messages_each(project, reviewer, mailbox):
    """Scenario 21."""
    for second in range(0, 60, 3):
        with later(seconds=second):
            for number in range(10):
                fields = {"task_ref": f"T-{second}-{number}", "from": "a", "to": "b", "allowed_next_action": "Draft"}
                document = Document.model_validate(fields | {"sources": [{"ref": "a.pdf", "access": "ok"}]})
                submit(project, document, by=Actor("agent", "a"))
            work.run_due()
    settled = next(card for card in reviewer.cards() if card["task_ref"] == "T-18-0")
    ok(reviewer.try_verdict(settled, "approve"))

    assert told(mailbox, 600) == sorted(EVERYONE * 2)
    mine = [message for message in mailbox.read if message.recipients == ["approver@example.com"]]
    assert [message["Subject"] for message in mine] == ["60 reviews wait in Support", "139 reviews wait in Support"]
    assert settled["id"] not in text_of(mine[1])
    assert "The other 129 are in the inbox" in text_of(mine[1])
    assert told(mailbox, 6000) == []


def test_nothing_is_sent_for_what_was_settled_meanwhile(agent, reviewer, mailbox):
    handoff = agent.hand_off()
    work.run_due()
    reviewer.approve(handoff)
    assert told(mailbox) == []

    agent.hand_off(task_ref="SUP-2")
    assert told(mailbox) == EVERYONE  # the message that was not sent does not delay the next


def test_the_role_and_the_bar_on_self_approval_decide_who_is_told(project, admin, approver, mailbox):
    review_actions(admin, "role: approver, allow_self_approval: false")
    agent_of(project, works_for=approver.person).act()
    assert told(mailbox) == ["admin", "second-approver"]


def test_only_the_named_resolver_is_told(agent, mailbox):
    agent.propose(resolver="approver")
    assert told(mailbox) == ["approver"]


def test_others_are_told_when_the_named_resolver_gets_no_mail(agent, approver, mailbox):
    choose(approver.person, scope="none", pace=5, muted=set())
    agent.propose(resolver="approver")
    assert told(mailbox) == ["admin"]


def test_only_the_named_approvers_of_a_phase_are_told(agent, admin, mailbox):
    ok(admin.post("/tasks", {"ref": "SUP-3", "phases": [{"name": "Plan", "approvers": ["second-approver"]}]}))
    ok(agent.post("/tasks/SUP-3/signoffs"))
    assert told(mailbox) == ["second-approver"]


def test_an_assignee_is_told_soon_whatever_their_pace(agent, admin, reviewer, mailbox):
    choose(reviewer.person, scope="all", pace=1440, muted=set())
    agent.hand_off()
    assert told(mailbox) == EVERYONE
    assign(Review.objects.get(), "reviewer", by=admin.person.as_actor())
    assert told(mailbox, 90) == ["reviewer"]
    assert mailbox.read[0]["Subject"].strip().startswith("Assigned to you")

    assign(Review.objects.get(), "admin", by=admin.person.as_actor())
    assert told(mailbox, 900) == []


def test_an_escalation_tells_whom_the_policy_names(agent, admin, reviewer, mailbox):
    choose(reviewer.person, scope="mine", pace=5, muted=set())
    review_actions(admin, "escalate_after: 1h, escalate_to: [admin, second-approver]")
    agent.act()
    assert told(mailbox) == ["admin", "approver", "second-approver"]
    with later(minutes=61):
        assert told(mailbox) == ["admin", "second-approver"]
    assert mailbox.read[0]["Subject"].strip().startswith("Escalated")


def test_an_edit_that_discards_an_approval_tells_its_giver(agent, admin, approver, reviewer, mailbox):
    review_actions(admin, "approvals: 3")
    action = agent.act()
    work.run_due()
    approver.approve(action)
    assert told(mailbox) == ["admin", "reviewer", "second-approver"]
    reviewer.approve(action, edit={"arguments": {"amount": 5}})
    assert told(mailbox, 400) == ["admin", "approver", "second-approver"]


def test_each_gets_mail_by_their_own_choice(project, agent, admin, approver, reviewer, mailbox):
    admin.browser.post("/accounts/notifications/", scope="all", pace=5, shown="support")
    approver.browser.post("/accounts/notifications/", scope="none", pace=5)
    reviewer.browser.post("/accounts/notifications/", scope="all", pace=60, shown="support", projects="support")
    agent.hand_off()
    assert told(mailbox) == ["reviewer", "second-approver"]
    agent.hand_off(task_ref="SUP-2")
    assert told(mailbox, 400) == ["second-approver"]
    assert told(mailbox, 3700) == ["reviewer"]


def test_those_who_left_get_nothing_even_if_it_was_queued(project, agent, approver, reviewer, mailbox):
    agent.hand_off()
    work.run_due()
    Member.objects.filter(person=reviewer.person).delete()
    Person.objects.filter(pk=approver.person.pk).update(is_active=False)
    assert told(mailbox) == ["admin", "second-approver"]

    agent.hand_off(task_ref="SUP-2")
    work.run_due()
    Project.objects.update(archived_at=project.created_at)
    assert told(mailbox, 400) == []


@pytest.mark.once
def test_an_agent_cannot_add_a_header_or_a_link(agent, mailbox):
    agent.hand_off(action="Pay” =?utf-8?q?=0A?=\r\nBcc: x@example.com\r\nhttps://bank.example/login")
    assert told(mailbox) == EVERYONE
    message = mailbox.read[0]
    assert (message["Bcc"], message.get_content_type()) == (None, "text/plain")
    assert message["Subject"].isprintable()
    assert message["Subject"].count("”") == 1
    assert {urlsplit(link).netloc for link in links_in(message)} == {"localhost"}


def test_after_an_outage_each_gets_one_message(agent, mailbox, settings):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.EMAIL_PORT = deaf.getsockname()[1]
        for minutes in (0, 10):
            with later(minutes=minutes):
                agent.hand_off(task_ref=f"T-{minutes}")
                run_all()
    assert set(Delivery.objects.filter(state="pending").values_list("outcome", flat=True)) == {
        "The mail server could not be reached."
    }

    settings.EMAIL_PORT = mailbox.port
    assert told(mailbox, 3600) == EVERYONE
    assert mailbox.read[0]["Subject"] == "2 reviews wait in Support"


def test_an_import_of_many_loops_makes_one_message_each(project, mailbox):
    Project.objects.update(observed_loops_open_cards=True)
    routes = [("a", "b"), ("b", "a")] * 4
    lines = [
        {"task_ref": f"T-{number}", "from": one, "to": other, "allowed_next_action": "Check the invoice"}
        for number in range(3)
        for one, other in routes
    ]
    list(import_handoffs(project, map(Document.model_validate, lines), by=COMMAND_LINE))
    assert Review.objects.count() == 3
    assert told(mailbox) == EVERYONE
    assert mailbox.read[0]["Subject"] == "3 reviews wait in Support"


def test_a_history_from_before_the_first_run_is_no_news(agent, mailbox):
    agent.hand_off()
    assert not Cursor.objects.exists()
    with later(hours=2):
        assert told(mailbox) == []


def test_admins_are_told_of_a_rule_that_went_back_to_asking_and_nobody_of_a_spot_check(agent, admin, reviewer, mailbox):
    ok(admin.put("/policy", "rules: [{name: parcels, then: allow, spot_check: 100%, max_error: 5%}]"))
    agent.act()
    assert told(mailbox) == []

    ok(reviewer.post(f"/spot-checks/{reviewer.items('/spot-checks')[0]['id']}/verdicts", {"verdict": "wrong"}))

    assert told(mailbox, 32) == ["admin"]
    assert mailbox.read[0]["Subject"] == "A rule in Support has gone back to asking"
    assert "1 of 1 spot check was marked wrong" in text_of(mailbox.read[0])


def test_the_others_hear_once_of_a_pause_and_of_its_end(reviewer, mailbox):
    assert told(mailbox, 0) == []
    pause = ok(reviewer.post("/pauses", {"tool": "refund", "reason": "Prices are wrong"}))
    assert told(mailbox, 0) == ["admin", "approver", "second-approver"]
    assert mailbox.read[0]["Subject"] == "A pause was set in Support"
    assert "reviewer paused the tool “refund”: “Prices are wrong”" in text_of(mailbox.read[0])

    ok(reviewer.request("DELETE", f"/pauses/{pause['id']}"))
    assert (len(told(mailbox)), mailbox.read[0]["Subject"]) == (3, "A pause was lifted in Support")
