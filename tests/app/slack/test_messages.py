"""What is posted, where, and how it is kept up to date."""

import json

import pytest

from decisions.cards.kinds import CARD_KINDS
from decisions.models import Review
from handoffs.actors import COMMAND_LINE
from handrail import demo
from handrail.slack import setup
from handrail.slack.messages import drawing
from handrail.slack.models import Message
from tests.app.slack.conftest import text_of
from tests.support.clients import ok
from tests.support.floods import flood, small_floods  # noqa: F401
from tests.support.slack import parts_of
from tests.support.slack.limits import check_message

REFUND = {"order_id": "A-1042", "amount": 180.5, "currency": "EUR", "notify": ["mail", "sms"]}
MARKUP = "<!channel> <@U0BOT> @here *bold* :smile: <https://example.com|here> www.example.com &amp;"


def with_rules(admin, *rules):
    ok(admin.put("/policy", {"rules": [{"then": "review", **rule} for rule in rules]}))


def test_a_card_shows_its_request_and_context_and_then_its_verdict_and_result(slack, posting, agent, reviewer):
    turns = [{"role": "user", "text": "The kettle arrived broken."}]
    action = agent.act(arguments=REFUND, reason="It was damaged", run={"context": turns})
    posting.run()
    [message] = slack.in_channel("#approvals")
    assert list(message.buttons) == ["approve", "reject", "open"]
    assert 'order_id: "A-1042"\namount: 180.5\ncurrency: "EUR"\nnotify: ["mail", "sms"]' in message.text
    for words in (action["review"]["title"], "researcher asks to run refund", "Why: It was damaged", "kettle arrived"):
        assert words in message.text

    reviewer.approve(action)
    posting.run()
    assert list(message.buttons) == ["open"]
    assert "reviewer approved it" in message.text

    ok(agent.start(action))
    ok(agent.result(action, result={"refund_id": "re_77", "access_token": "private"}))
    posting.run()
    assert "Result: The action succeeded. refund id: re_77\n" in message.text
    assert slack.calls.count("chat.update") == 2
    assert slack.messages == [message]


def test_a_card_has_the_warnings_of_its_page(slack, posting, agent, reviewer):
    first = reviewer.approve(agent.act(arguments=REFUND))
    ok(agent.start(first))
    ok(agent.result(first))
    agent.act(arguments=REFUND, task_ref="SUP-2", checks=[{"claim": "Parcel came back", "result": "failed"}])
    posting.run()
    [message] = slack.messages
    assert "Warning: This exact request has already been paid." in message.text
    assert message.text.count("Warning:") == 2
    assert "Check failed: Parcel came back\n" in message.text


def test_a_rule_names_its_channel_and_can_demand_the_site(slack, posting, agent, admin):
    with_rules(admin, {"when": {"tool": "wire"}, "slack_channel": "#Finance", "decide_on": "site"})
    agent.act(tool="wire")
    agent.act(tool="refund")
    posting.run()
    assert [list(each.buttons) for each in slack.in_channel("#finance")] == [["open"]]
    assert [list(each.buttons) for each in slack.in_channel("#approvals")] == [["approve", "reject", "open"]]


def test_a_doubt_about_which_rule_applies_demands_the_site(slack, posting, agent, admin):
    with_rules(admin, {"when": {"arguments": {"amount": {"over": 100}}}, "decide_on": "site"}, {"approvals": 2})
    agent.act(arguments={"amount": "lots"})
    posting.run()
    assert list(slack.messages[0].buttons) == ["open"]


@pytest.mark.once
def test_a_request_that_is_not_shown_whole_has_no_approve(slack, posting, agent, subtests):
    cases = [
        ("too long", {"arguments": {"body": "word " * 2000}}),
        ("too long", {"arguments": {f"key{n}": n for n in range(60)}}),
        ("too long", {"arguments": {f"part{n}": "🙂" * 250 for n in range(20)}}),
        ("too long", {"arguments": {"ids": list(range(5000))}}),
        ("too long", {"constraints": [f"Leave shelf {n} alone" for n in range(200)]}),
        ("nested", {"arguments": {"to": {"iban": "DE00"}}}),
        ("nested", {"arguments": [{"sku": 1}]}),
        ("hidden characters", {"arguments": {"file": "a\u202etxt.exe"}}),
        ("hidden characters", {"arguments": {"na\u200bme": 1}}),
        ("a diff", {"arguments": {"change": "@@ -1 +1 @@\n-a\n+b"}}),
        ("private", {"arguments": {"card_number": "4000 0000"}}),
        ("artifacts", {"artifacts": [{"path": "a.py", "type": "diff", "content": "-a\n+b\n"}]}),
    ]
    for number, (why, fields) in enumerate(cases):
        with subtests.test(f"{number} {why}"):
            agent.act(tool=f"tool{number}", task_ref=f"T-{number}", **fields)
            posting.run()
            message = slack.messages[number]
            assert list(message.buttons) == ["reject", "open"]
            assert why in message.text
            assert not any(text in message.text for text in ("\u202e", "4000 0000"))


def test_an_edit_that_awaits_more_approvals_takes_approve_away(slack, posting, agent, admin, reviewer):
    with_rules(admin, {"approvals": 2})
    action = agent.act()
    posting.run()
    reviewer.approve(action, edit={"arguments": {"amount": 5}})
    posting.run()
    [message] = slack.messages
    assert list(message.buttons) == ["reject", "open"]
    assert "amount: 5\n" in message.text


def test_each_kind_of_card_has_its_own_buttons(slack, posting, agent, admin):
    ok(admin.post("/tasks", {"ref": "SUP-1", "phases": ["Draft", "Publish"]}))
    ok(agent.post("/tasks/SUP-1/signoffs"))
    ok(agent.post("/tasks/SUP-1/questions", {"question": "Which carrier?", "options": ["Rail", "Road"]}))
    agent.propose("Ship on Fridays")
    agent.propose("Which depot?", options=["North", "South"])
    agent.hand_off(task_ref="SUP-2")
    for _ in range(5):
        posting.run()
    assert [" ".join(each.buttons) for each in slack.messages] == [
        "open",
        "answer open",
        "approve reject open",
        "reject open",
        "approve reject open",
    ]


def test_a_long_question_or_proposal_is_shown_whole_or_has_no_button_to_accept_it(slack, posting, agent):
    fits, too_long = "Move the stock. " * 30 + "Then close the depot.", "Move the stock. " * 60
    agent.propose(fits)
    agent.propose(too_long)
    agent.delegate("planner", "porter", "Count the crates")
    ok(agent.post("/tasks/SUP-1/questions", {"question": too_long}))
    for _ in range(3):
        posting.run()
    assert "Then close the depot." in slack.messages[0].text
    assert [" ".join(each.buttons) for each in slack.messages] == ["approve reject open", "reject open", "open"]


def test_agents_text_is_never_markup(slack, posting, agent, reviewer):
    action = agent.act(arguments={MARKUP: MARKUP}, summary=MARKUP, goal=MARKUP, run={"context": [{"text": MARKUP}]})
    posting.run()
    [message] = slack.messages
    posted = message.content
    assert [posted[name] for name in ("mrkdwn", "link_names", "unfurl_links", "unfurl_media")] == [False] * 4
    reviewer.reject(action, MARKUP)
    posting.run()
    for content in (posted, message.content):
        assert content["parse"] == "none"
        assert not any(mark in content["text"] for mark in ("<", "@", "*", "://", ":smile:", "example.com"))
        holders = [part for part in parts_of(content["blocks"]) if "<!channel>" in str(part.get("text"))]
        assert {(part["type"], part.get("emoji", False)) for part in holders} <= {
            ("text", False),
            ("plain_text", False),
        }
        assert holders


def test_the_buttons_follow_a_pause_and_the_project_s_setting(slack, posting, project, agent, admin):
    agent.act()
    posting.run()
    [message] = slack.messages
    ok(admin.post("/pauses", {"tool": "refund", "reason": "Checking"}))
    posting.run()
    assert list(message.buttons) == ["reject", "open"]
    setup.choose(project, use="show", channel="approvals", by=COMMAND_LINE)
    posting.run()
    assert list(message.buttons) == ["open"]
    setup.choose(project, use="off", channel="approvals", by=COMMAND_LINE)
    agent.act(tool="other")
    posting.run()
    assert slack.messages == [message]
    assert "refund" not in json.dumps(message.content)


def test_erasing_a_task_blanks_its_messages(slack, posting, agent, admin):
    settled = agent.act(arguments={"name": "Confidential"})
    agent.hand_off(action="Confidential")
    posting.run()
    posting.run()
    admin.reject(settled, "Confidential")
    posting.run()
    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}))
    posting.run()
    assert ["erased" in each.text for each in slack.messages] == [True, True]
    assert "Confidential" not in json.dumps([each.content for each in slack.messages])


@pytest.mark.usefixtures("small_floods")
def test_a_flood_is_one_message(slack, posting, agent, reviewer):
    cards = flood(agent, 5)
    posting.run()
    cards += flood(agent, 5, start=5)
    for _ in range(3):
        posting.run()
    _, message = slack.messages  # The first card was posted before anyone could know.
    assert "“runaway” has opened a flood" in message.text
    for card in cards[:8]:
        reviewer.reject(card)
    posting.run()
    assert "has ended" in message.text
    assert len(slack.messages) == 2


def test_a_429_delays_a_message_for_as_long_as_slack_says(slack, posting, agent):
    slack.refuse_next("chat.postMessage", retry_after=30)
    agent.act(tool="first")
    agent.act(tool="second")
    posting.run()
    posting.run(20)
    assert slack.messages == []
    posting.run(11)
    posting.run()
    assert ["first" in each.text for each in slack.messages] == [True, False]


@pytest.mark.long
def test_posts_and_updates_keep_to_the_rates(slack, posting, project, agent):
    flood(agent, 52)
    for number in range(1, 53):
        posting.run()
        assert len(slack.messages) == number
    setup.choose(project, use="show", channel="approvals", by=COMMAND_LINE)
    posting.run()
    assert slack.calls.count("chat.update") == 50
    posting.run(60)
    assert {" ".join(each.buttons) for each in slack.messages} == {"open"}


def test_after_an_outage_only_what_still_waits_is_posted(slack, posting, agent, reviewer):
    slack.is_down = True
    settled = agent.act(tool="first")
    agent.act(tool="second")
    posting.run()
    assert posting.sender.problem == "Slack cannot be reached."
    reviewer.approve(settled)
    slack.is_down = False
    posting.run(30)
    assert ["second" in each.text for each in slack.messages] == [True]
    assert posting.sender.problem == ""


def test_a_channel_that_refuses_is_reported_and_holds_up_no_other(slack, posting, agent, admin):
    with_rules(admin, {"when": {"tool": "wire"}, "slack_channel": "treasury"})
    agent.act(tool="wire")
    agent.act()
    posting.run()
    assert len(slack.messages) == 1
    page = text_of(admin.browser.read("/p/support/settings/notifications/slack"))
    assert "1 message to #treasury did not arrive. Slack has no such channel" in page
    slack.channels["#treasury"] = "C0TREASURY"
    posting.run(10)
    assert len(slack.in_channel("#treasury")) == 1


def test_a_deleted_message_is_given_up(slack, posting, agent, reviewer):
    action = agent.act()
    posting.run()
    slack.messages.clear()
    reviewer.approve(action)
    posting.run()
    assert not Message.objects.filter(due_at__isnull=False).exists()


@pytest.mark.long
def test_every_card_of_the_demo_is_drawn_within_slack_s_limits(db):
    demo.open_demo()
    reviews = Review.objects.all()
    for review in reviews:
        check_message(drawing.draw(Message(review=review), "decide"))
    assert {review.kind for review in reviews} == set(CARD_KINDS)
