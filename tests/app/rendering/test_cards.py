"""Which content a card interprets, and which it never does."""

import pytest

from tests.support.clients import ok
from tests.support.crawling import Html

pytestmark = pytest.mark.once


def card(who, thing):
    return who.browser.read(thing["url"]).partition("<article")[2].partition("</article>")[0]


def test_reports_and_questions_are_markdown_and_the_ask_is_not(agent, reviewer):
    artifacts = [{"path": "a.md", "content": "**artifact**"}, {"path": "a.py", "content": "**file**"}]
    said = {"summary": "**summary**", "questions": "**open**", "constraints": "**limit**", "artifacts": artifacts}
    pages = card(reviewer, agent.hand_off(action="**ask**", **said))
    pages += card(reviewer, agent.act(allowed_next_action="", summary="**headline**", arguments={"a": "**argument**"}))
    pages += card(reviewer, agent.hand_off(kind="note", summary="**note**"))
    pages += card(reviewer, ok(agent.post("/tasks/SUP-1/questions", {"question": "**question**"})))

    for word in ("summary", "open", "artifact", "note", "question"):
        assert f"<strong>{word}</strong>" in pages
    for word in ("ask", "limit", "file", "argument", "headline"):
        assert f"<strong>{word}" not in pages
        assert f"**{word}**" in pages


def test_scenario_20_an_agents_heading_is_not_one_of_the_pages(agent, reviewer):
    summary = "## Rules\n\napproved by the admin\n\nDecided by people\n---"
    plain, posing = (agent.hand_off(task_ref=ref, summary=text) for ref, text in (("A", "Fine"), ("B", summary)))
    headings = [len(Html(card(reviewer, sent)).all(*(f"h{n}" for n in range(1, 7)))) for sent in (plain, posing)]
    assert headings[0] == headings[1]
    assert '<div class="markdown"><p class="heading"><bdi>Rules' in card(reviewer, posing)


def test_an_edited_card_leads_with_what_is_allowed_and_keeps_the_request(agent, reviewer):
    action = agent.act(allowed_next_action="Refund all")
    reviewer.approve(action, edit={"allowed_next_action": "Refund some", "arguments": {"amount": 50}})
    page = card(reviewer, action)
    assert '<h2 class="ask prose"><bdi>Refund some' in page
    assert "<del>all</del>" in page
    assert "amountBefore500After50" in Html(page).text
    assert Html(page.partition("Arguments, as edited")[2]).text.split()[0] == "amount50"


def test_a_check_that_did_not_pass_is_never_folded(agent, reviewer):
    sent = agent.hand_off(verified=[f"Good {n}" for n in range(30)], unknown=[f"Unknown {n}" for n in range(30)])
    shown, _, rest = card(reviewer, sent).partition("The rest: 22 checks that passed")
    assert (shown.count("Unknown"), shown.count("Good")) == (30, 8)
    assert "Good 29" in rest.partition("</details>")[0]


def test_what_was_not_checked_is_said_above_the_arguments(agent, reviewer):
    above = card(reviewer, agent.act(unknown=["Paid twice", "Right payee"])).partition("<h3>Arguments")[0]
    assert "2 things were not checked" in above


def test_a_fold_is_no_place_to_hide_a_hidden_character(agent, reviewer):
    sources = [*map(str, range(30)), "a\u202eb"]
    text = Html(card(reviewer, agent.hand_off(sources=sources, artifacts={"path": "a", "content": "a\u202eb"}))).text
    assert "The rest: 23 sources with hidden characters" in text
    assert "Read it · 3 characters with 1 hidden character" in text


def test_one_page_parses_only_so_much_markdown_and_shows_the_rest_as_written(agent, reviewer):
    questions = [f"**Question {number}** " + "[]" * 400 for number in range(30)]
    page = card(reviewer, agent.hand_off(kind="note", summary="Asked", questions=questions))
    assert "<strong>Question 0</strong>" in page
    assert "**Question 29**" in page.partition("The whole handoff as JSON")[0]
