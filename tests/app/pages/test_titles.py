"""A request's title on every page, and a rule's `title`, `show` and `links`."""

import re

import pytest

from decisions.audit.verify import verify
from tests.support.clients import ok, refused
from tests.support.crawling import Html

REFUND = {"amount": 640, "currency": "USD", "order": "ZX-7740"}
LINKS = {"order": "https://shop.example/orders/{order}?task={task}"}


def words(source):
    return " ".join(Html(source).text.split())


def card(person, action):
    return person.browser.read(f"/p/support/handoffs/{action['id']}")


def shop_links(page):
    return re.findall(r'href="([^"]*shop\.example[^"]*)"', page)


def set_rule(admin, **rule):
    ok(admin.put("/policy", {"rules": [{"when": {"tool": "refund"}, "then": "review", **rule}]}))


def test_every_list_says_what_is_asked_and_the_card_keeps_the_agents_sentence(agent, reviewer):
    action, title = agent.act(arguments=REFUND, summary="Help the customer"), "Refund 640 USD · order ZX-7740"

    assert action["review"]["title"] == title
    assert f"{title} In researcher’s wordsHelp the customer" in words(card(reviewer, action))
    assert f"<strong><bdi>{title}" in reviewer.browser.read("/queue")
    reviewer.approve(action)
    for path in ("/history", "/p/support/tasks/SUP-1", "/search?q=customer"):
        assert title in words(reviewer.browser.read(path))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [({}, "Refund 320 USD · order ZX-7740"), ({"title": "Pay back {amount}"}, "Pay back 320")],
)
def test_the_title_follows_an_edit_and_the_record_still_verifies(project, agent, admin, rule, expected):
    set_rule(admin, **rule)
    action = admin.approve(agent.act(arguments=REFUND), edit={"arguments": REFUND | {"amount": 320}})

    assert action["review"]["title"] == project.handoffs.get().headline == expected
    assert expected in words(admin.browser.read("/history"))
    assert verify(project.pk).seq == project.events.count()


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("{amount} {arguments.currency} for {buyer.name}, {items.1}", "640 USD for <b>{order}, cap"),
        ("{tool} by {from} on {task} to {to}", "refund by researcher on SUP-1 to card"),
        ("Refund {amount} at {shop}", "Refund 640 at (no shop)"),
        ("Refund at {shop}", "Refund 640 USD · order ZX-7740"),
    ],
)
def test_a_rules_title_is_filled_with_the_agents_values_as_text(agent, admin, title, expected):
    set_rule(admin, title=title)
    action = agent.act(arguments=REFUND | {"buyer": {"name": "<b>{order}"}, "items": ["hat", "cap"], "to": "card"})

    assert action["review"]["title"].startswith(expected)
    assert expected in words(card(admin, action))


def test_a_transfer_takes_a_title_and_still_shows_what_it_would_allow(agent, admin):
    set_rule(admin, when={"kind": "transfer"}, title="{from} hands {supplier} to {to}")
    page = words(card(admin, agent.hand_off(supplier="Acme")))

    assert "researcher hands Acme to drafter" in page
    assert "Draft clauses 1 to 3" in page


@pytest.mark.parametrize("nested", [False, True])
def test_a_card_keeps_the_title_order_and_links_that_it_was_opened_with(project, agent, admin, nested):
    display = {"show": ["currency", "missing"], "links": LINKS}
    set_rule(
        admin, **({"title": {"text": "Back {amount}", **display}} if nested else {"title": "Back {amount}", **display})
    )
    action = agent.act(arguments=REFUND)
    set_rule(admin, title="Changed", links={"order": "https://shop.example/new"})

    page = card(admin, action)
    assert "Back 640" in words(page)
    assert shop_links(page) == ["https://shop.example/orders/ZX-7740?task=SUP-1"]
    assert re.findall(r"<dt>(?:<bdi>)?(\w+)", page)[:3] == ["currency", "order", "amount"]

    admin.reject(action)
    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}))
    assert "640" not in str(list(project.reviews.values_list("title", "detail")))
    assert verify(project.pk).seq == project.events.count()


@pytest.mark.parametrize(
    ("order", "path"),
    [
        ('a/b?c#"<é', "a%2Fb%3Fc%23%22%3C%C3%A9"),
        ("//other.example/@x", "%2F%2Fother.example%2F%40x"),
        *((order, None) for order in ("..", ".", "../../admin", "%2e%2e", "..\\admin", "..;", " ", {"id": 1})),
    ],
)
def test_an_agents_value_cannot_send_a_link_elsewhere(agent, admin, order, path):
    set_rule(admin, links=LINKS)

    links = shop_links(card(admin, agent.act(arguments={"order": order})))

    assert links == ([f"https://shop.example/orders/{path}?task=SUP-1"] if path else [])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('title: "Refund {amount"', "brace"),
        ('title: "Refund {{amount}}"', "brace"),
        ('title: "Refund {}"', "names no argument"),
        ('title: "Refund {amount:.2f}"', "{amount:.2f}"),
        ("title: {txt: Refund}", "Did you mean `text`"),
        ('title: {text: "{a..b}"}', "{a..b}"),
        ('show: ["{order}"]', "without braces"),
        ('links: {order: "{order}"}', "must start with http"),
        ('links: {order: "javascript:alert({order})"}', "must start with http"),
        ('links: {order: "https://shop.example{order}"}', "must start with http"),
        ('links: {order: "https://{order}.example/"}', "must start with http"),
    ],
)
def test_a_bad_placeholder_is_refused_with_its_line(admin, line, cause):
    before = ok(admin.get("/policy"))

    error = refused(admin.put("/policy", f"rules:\n  - then: review\n    {line}\n"), 422, "invalid_policy")

    assert "Line 3" in error["detail"]
    assert cause in error["detail"]
    assert ok(admin.get("/policy")) == before
