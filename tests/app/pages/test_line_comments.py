"""Reviewing code on a card, without JavaScript. tests/system/browser/test_code_review.py has the same with it."""

import json
import re

import pytest

from tests.support.clients import ok
from tests.support.code_review import FIRST, LOG, RETRIES, SECOND, diff_of, edit
from tests.support.crawling import Html
from tests.support.forms import form_with, forms_in

pytestmark = pytest.mark.once


def add(who, page, line, text):
    return form_with("version", who.browser, "/", page).send(line=line, text=text)


def verdict(who, page, name, **typed):
    return next(f for f in forms_in(who.browser, page) if f.fields.get("verdict") == name).send(**typed)


def page_of(who, handoff):
    return who.browser.read(f"/reviews/{handoff['review']['id']}")


def unfolded(page):
    """The card's text, without what its closed folds hold."""
    card, depth, kept = page.partition("<article")[2].partition("</article>")[0], 0, []
    for part in re.split(r"(<details[^>]*>|</details>)", card):
        if part.startswith("<details") and (depth or " open" not in part):
            depth += 1
        elif part == "</details>" and depth:
            depth -= 1
        elif not depth:
            kept.append(part)
    return " ".join(Html("".join(kept)).text.split())


def said(agent, handoff):
    return [(each["quote"], each["text"]) for each in agent.reread(handoff)["outcome"].get("comments", [])]


@pytest.mark.parametrize("name", ["approve", "reject"])
def test_comments_are_added_changed_and_removed_and_go_with_either_verdict(agent, reviewer, name):
    asked = edit(agent)
    page = add(reviewer, page_of(reviewer, asked), "12", "Five").text
    page = add(reviewer, page, "-12", "Keep <b>this</b>").text
    page = add(reviewer, page, "13", "Never mind").text
    for index, change in (("0", {"text": "Three"}), ("2", {"remove": ""})):
        page = next(f for f in forms_in(reviewer.browser, page) if f.fields.get("index") == index).send(**change).text

    assert verdict(reviewer, page, name).status_code == 302

    assert said(agent, asked) == [("+retries = 30", "Three"), ("-step_12()", "Keep <b>this</b>")]
    settled = unfolded(page_of(reviewer, asked))
    assert "step_12()reviewer commented on line 12Keep <b>this</b> retries = 30reviewer commented" in settled


def test_a_line_that_is_not_shown_is_refused_and_nothing_typed_is_lost(agent, reviewer):
    page = add(reviewer, page_of(reviewer, edit(agent)), "12", "Three").text

    answer = add(reviewer, page, "99", "And this")

    assert answer.status_code == 422
    assert "pay.py shows no line “99”" in Html(answer.text).text
    form = form_with("version", reviewer.browser, "/", answer.text)
    assert (form.fields["text"], json.loads(form.fields["comments"])[0]["text"]) == ("And this", "Three")


@pytest.mark.parametrize(
    ("comments", "cause"),
    [
        ('[{"artifact": "pay.py", "line": 99, "text": "Mine"}]', "pay.py has no line 99"),
        ('[{"artifact": "pay.py", "line": "top", "text": "Mine"}]', "Each needs an artifact, a line number and a text"),
    ],
)
def test_a_verdict_with_a_bad_comment_names_the_cause_and_shows_the_words(agent, reviewer, comments, cause):
    asked = edit(agent)
    answer = verdict(reviewer, page_of(reviewer, asked), "approve", comments=comments)
    assert (answer.status_code, agent.reread(asked)["status"]) == (422, "pending")
    assert cause in unfolded(answer.text)
    assert "Mine" in unfolded(answer.text)


def test_comments_are_quoted_back_when_someone_else_was_first(agent, reviewer, approver):
    asked = edit(agent)
    page = add(reviewer, page_of(reviewer, asked), "12", "Three").text
    approver.approve(asked)

    assert "On pay.py, line 12: > +retries = 30 Three" in unfolded(verdict(reviewer, page, "reject").text)


def test_a_comment_on_work_that_has_since_changed_goes_into_the_reason(agent, admin):
    ok(admin.put("/phases", {"phases": ["Draft", "Send"]}))
    agent.hand_off(kind="note", artifacts={"path": "terms.md", "content": "Pay in 30 days"})
    card = ok(agent.post("/tasks/SUP-1/signoffs"))
    page = add(admin, admin.browser.read(f"/reviews/{card['id']}"), "1", "Make it 45").text
    agent.hand_off(kind="note", artifacts={"path": "terms.md", "content": "Terms\nPay in 30 days"})

    stale = verdict(admin, page, "reject")
    assert stale.status_code == 409
    assert "The text has changed since you wrote these comments" in unfolded(stale.text)
    assert verdict(admin, stale.text, "reject").status_code == 302

    assert "On terms.md, line 1:\n> Pay in 30 days\nMake it 45" in agent.briefing()["rejections"][0]["text"]


def test_a_second_approver_sees_the_first_ones_comments_at_their_lines(agent, admin, approver, viewer):
    ok(admin.put("/policy", "rules:\n  - when: {tool: Edit}\n    then: review\n    approvals: 2\n"))
    asked = edit(agent)
    admin.approve(asked, comments=[{"artifact": "pay.py", "line": LOG, "text": "Mask it later"}])

    assert "log(card)admin commented on line 13Mask it later send()" in unfolded(page_of(approver, asked))
    assert "data-commentable" in page_of(approver, asked)
    assert "data-commentable" not in page_of(viewer, asked)


def test_the_next_round_shows_only_what_changed_and_which_comments_it_answers(agent, reviewer):
    comments = [
        {"artifact": "pay.py", "line": RETRIES, "text": "Three"},
        {"artifact": "pay.py", "line": LOG, "text": "No"},
    ]
    reviewer.verdict(edit(agent), "reject", comments=comments)

    page = page_of(reviewer, edit(agent, SECOND))

    revision = page.partition('class="revision"')[2].partition("<details")[0]
    assert [Html(code).text for _, code in re.findall(r"<(ins|del)>(.*?)</\1>", revision)] == [
        "retries = 30",
        "retries = 3",
    ]
    assert "Line changed reviewer commented on line 12 +retries = 30 Three" in unfolded(page)
    assert "Line not changed reviewer commented on line 13 +log(card) No" in unfolded(page)
    assert "step_12()" not in unfolded(page)
    assert "The whole change" in page


def test_an_edit_that_follows_an_approved_one_is_shown_whole(agent, reviewer):
    reviewer.approve(edit(agent))
    assert "What changed" not in page_of(reviewer, edit(agent, SECOND))


def test_a_file_that_the_next_round_leaves_out_is_named_with_its_comments(agent, reviewer):
    notes = {"path": "notes.txt", "content": "Call the bank"}
    first = agent.hand_off(artifacts=[diff_of(FIRST), notes])
    reviewer.verdict(first, "reject", comments=[{"artifact": "notes.txt", "line": 1, "text": "Who?"}])

    shown = unfolded(page_of(reviewer, agent.hand_off(artifacts=[diff_of(FIRST)], summary="Again")))

    assert "notes.txt No longer included reviewer commented on line 1 Call the bank Who?" in shown
    assert "the same as in handoff 1, which was sent back" in shown


def test_arguments_are_folded_only_when_the_diff_is_found_to_show_them(agent, reviewer):
    honest = unfolded(page_of(reviewer, edit(agent)))
    assert ("new_string" in honest, "/work/pay.py" in honest, "retries = 30" in honest) == (False, True, True)

    disguised = unfolded(page_of(reviewer, edit(agent, "wipe_disk()\n", shown=FIRST, task_ref="SUP-2")))
    assert "wipe_disk()" in disguised
    assert "The arguments above are what will run" in disguised


def test_after_an_edit_the_card_says_that_the_diff_shows_the_original(agent, reviewer):
    asked = edit(agent)
    reviewer.approve(asked, edit={"arguments": asked["document"]["arguments"] | {"new_string": SECOND}})
    shown = unfolded(page_of(reviewer, asked))
    assert "This shows the original request" in shown
    assert "new_string" in shown.partition("Arguments, as edited")[2]


def test_a_command_is_shown_with_its_folder_and_branch(agent, reviewer):
    asked = agent.act(tool="Bash", arguments={"command": "make"}, state={"folder": "/a", "branch": "b", "shell": "zsh"})
    shown = unfolded(page_of(reviewer, asked))
    assert "In the folder /a, on the branch b" in shown.partition("Arguments")[0]
    assert "zsh" in shown
