import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.app.pages.inbox.test_queue import give, titles
from tests.support.clients import agent_of, later, ok
from tests.support.floods import flood, small_floods


def refund(agent, number, **fields):
    arguments = {"order": f"A-{number}", "amount": 20 + number, "currency": "EUR"} | fields.pop("arguments", {})
    return agent.act("billing", "refund", arguments, task_ref=f"T-{number}", **fields)


def addresses(person, query=""):
    return [
        html.unescape(each) for each in re.findall(r'id="item-[\w-]+" href="([^"]+)"', person.browser.read(f"/{query}"))
    ]


def choose_all(page):
    """What each "Choose all" sends."""
    return re.findall(r'name="chosen" value="([^"]*)" data-all', page)


def ids_in(choices):
    return {choice.partition(":")[0] for choice in choices.split()}


def cards(*handoffs):
    return {handoff["review"]["id"] for handoff in handoffs}


def test_a_handful_stay_cards_and_more_become_one_row(agent, reviewer):
    first, *_ = (refund(agent, n) for n in range(5))
    assert len(titles(reviewer)) == 5
    assert "with others like it" in reviewer.browser.read(f"/reviews/{first['review']['id']}")

    refund(agent, 5)
    alone = agent.act("billing", "cancel", {})

    assert titles(reviewer) == ["refund", alone["review"]["title"]]
    assert "with others like it" not in reviewer.browser.read(f"/reviews/{alone['review']['id']}")


def test_a_verdict_covers_only_the_rows_as_they_were_shown(agent, reviewer, admin):
    ok(admin.put("/policy", {"rules": [{"then": "review", "approvals": 2}]}))
    edited, *others = (refund(agent, n) for n in range(6))
    [address] = addresses(reviewer)
    page = reviewer.browser.read(address)
    late = refund(agent, 6)
    admin.approve(edited, edit={"arguments": {"amount": 900}})

    answer = reviewer.browser.post(address, verdict="approve", chosen=choose_all(page))

    assert "Approved 5 requests. More approvals are needed for 5. Nothing was decided for 1." in answer.text
    assert "This has changed since you saw it" in answer.text
    given = [
        [each["by"]["name"] for each in agent.reread(card)["review"]["verdicts"]] for card in (edited, late, *others)
    ]
    assert given == [["admin"], [], *[["reviewer"]] * 5]
    live = html.unescape(re.findall(r'data-live-from="([^"]+)"', page)[0])
    update = reviewer.browser.read(live)
    assert ("1 more arrived" in update, "5 of these no longer wait" in update, 'name="chosen"' in update) == (
        True,
        True,
        False,
    )


def test_choose_all_leaves_out_every_row_that_needs_a_look(project, agent, reviewer, admin):
    total = {"of": "arguments.amount", "per": ["arguments.order"], "within": "1h", "over": 200}
    rules = [{"when": {"total": total}, "then": "review"}, {"then": "review", "allow_self_approval": False}]
    ok(admin.put("/policy", {"rules": rules}))
    reviewer.approve(agent.act("billing", "credit", {"order": "A-12", "amount": 190}))
    refund(agent, 12)
    reviewer.reject(refund(agent, 20))
    plain = [refund(agent, n) for n in range(2)]
    long = refund(agent, 2, arguments={"note": "Sorry. " * 100})
    refund(agent, 3, checks=[{"claim": "It was paid", "result": "failed"}])
    refund(agent, 4, checks=[{"claim": "It was paid", "result": "not_performed"}])
    refund(agent, 5, arguments={"note": "pay \u202e01"})
    refund(agent, 6, artifacts=[{"path": "mail.txt", "content": "Hello"}])
    refund(agent, 7, arguments={"order": "A-20", "amount": 40})
    refund(agent_of(project, works_for=reviewer.person), 8)
    admin.browser.post(f"/reviews/{refund(agent, 9)['review']['id']}/comment", text="Wait with this one")
    admin.browser.post(f"/reviews/{refund(agent, 10)['review']['id']}/assign", person="admin")
    refund(agent, 11)
    ok(admin.post("/pauses", {"task": "T-11"}))
    [address] = addresses(reviewer)

    page = reviewer.browser.read(address)

    assert [ids_in(each) for each in choose_all(page)] == [cards(*plain)]
    assert "With 1 other request, the total amount per order within 1 hour is 222." in page
    [choice] = re.findall(rf'value="({long["review"]["id"]}[^"]*)"', page)
    assert "Open its card to approve it" in reviewer.browser.post(address, verdict="approve", chosen=choice).text
    assert reviewer.browser.post(address, verdict="reject", reason="Too long", chosen=choice).status_code == 302
    assert agent.reread(long)["outcome"]["reason"] == "Too long"


def test_commands_are_chosen_together_only_if_they_run_the_same_program(agent, reviewer):
    commands = ["git log -1", "git log -2", "git push -f", "ls a", "ls -l; rm -r b", "make -k", "make -j2"]
    sent = [agent.act("coder", "Bash", {"command": each}, task_ref=f"T-{n}") for n, each in enumerate(commands)]

    page = reviewer.browser.read("/")

    assert [ids_in(each) for each in choose_all(page)] == [cards(*sent[:2]), cards(*sent[5:])]
    assert all(command in page for command in commands)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"verdict": "approve", "chosen": []}, "Choose the rows"),
        ({"verdict": "reject"}, "Give a reason"),
        ({"verdict": "stop"}, "Approve or reject"),
        ({"verdict": "reject", "chosen": "nonsense"}, "Give a reason"),
        ({"verdict": "reject", "chosen": "nonsense", "reason": "Kept words"}, "Kept words</textarea>"),
    ],
)
def test_a_bad_form_decides_nothing(project, agent, reviewer, fields, words):
    review = refund(agent, 1)["review"]
    address = f"/p/support/alike/{project.reviews.get().likeness}"

    answer = reviewer.browser.post(address, **{"chosen": f"{review['id']}:{review['digest']}"} | fields)

    assert (answer.status_code, words in answer.text, len(agent.cards())) == (422, True, 1)


def test_a_verdict_on_one_card_of_a_group_leads_to_the_next_or_back_to_its_table(agent, reviewer):
    first, second, *_ = (refund(agent, n) for n in range(8))
    [table] = addresses(reviewer)

    assert give(reviewer, first).headers["Location"] == f"/reviews/{second['review']['id']}"
    assert f'name="back" value="{table}"' in reviewer.browser.read(f"/reviews/{second['review']['id']}?back={table}")


def test_higher_stakes_come_first_but_do_not_overtake_for_ever(agent, reviewer, approver):
    def ask(tool, **fields):
        agent.act(tool=tool, task_ref=tool, **{"arguments": {}} | fields)

    with later(hours=-25):
        agent.propose("ancient")
    with later(hours=-1):
        agent.propose("unhurried")
        ask("earlier")
    ask("plain")
    ask("small", arguments={"amount_cents": 900})
    ask("flagged", checks=[{"claim": "Adds up", "result": "failed"}])
    ask("large", arguments={"amount": 25_000})

    order = [
        re.search("ancient|unhurried|earlier|plain|small|flagged|large", each.lower())[0] for each in titles(approver)
    ]

    assert order == ["ancient", "large", "flagged", "earlier", "small", "plain", "unhurried"]


@pytest.mark.usefixtures(small_floods.__name__)
def test_a_flood_is_one_row_that_can_be_paused_and_rejected(agent, reviewer):
    others = flood(agent, 1, start=20, sender="bystander")
    flood(agent, 8)
    address, card = addresses(reviewer)
    assert (address, card) == ("/p/support/flood?agent=runaway", f"/reviews/{others[0]['review']['id']}")
    page = reviewer.browser.read(address)
    table = reviewer.browser.read(re.findall(r'href="([^"]+\?of=runaway)"', page)[0])
    assert len(ids_in(*choose_all(table)) - cards(*others)) == len(ids_in(*choose_all(table))) == 8

    others += flood(agent, 1, start=21)
    reviewer.browser.post("/p/support/pauses", agent="runaway")
    assert "It is paused" in reviewer.browser.read(address)
    reviewer.browser.post(address, shown=re.findall(r'name="shown" value="(\d+)"', page), reason="A bug")

    assert {review["id"] for review in agent.cards()} == cards(*others)


def test_a_longer_table_costs_no_more_queries(agent, reviewer, admin):
    ok(admin.post("/pauses", {"tool": "another"}))

    def queries_with(numbers):
        for number in numbers:
            refund(agent, number)
        with CaptureQueriesContext(connection) as queries:
            assert "What differs" in reviewer.browser.read("/")
        return len(queries)

    assert queries_with(range(6)) == queries_with(range(6, 9))
