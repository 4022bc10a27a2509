import re
from urllib.parse import urlencode

import pytest

from tests.app.pages.timeline.reading import TASK, link, text_of
from tests.support.clients import agent_of


def address(*names, task="SUP-1"):
    return f"/p/support/compare?{urlencode({'task': task, 'handoff': names}, doseq=True)}"


def changes(page):
    """Each field that differs: how, what is marked as gone, and what as new."""
    found = {}
    for field in page.partition('id="changed"')[2].partition('id="same"')[0].split('<li class="box">')[1:]:
        name, how = map(text_of, re.findall(r"<span.*?</span>", field)[:2])
        marks = [
            [text_of(text) for text in re.findall(f"<{tag}.*?</{tag}>", field, re.DOTALL)] for tag in ("del", "ins")
        ]
        found[name] = (how, *marks)
    return found


@pytest.mark.once
def test_changes_come_field_by_field_and_are_marked_without_colour(observe, read):
    observe(
        "ab",
        "Refund 50 euros",
        constraints=["No mail", "Be brief"],
        planned=["Ask", "Pay"],
        state={"order": {"id": 7, "paid": 1}},
        artifacts=[{"path": "terms.md", "content": "Pay in 30 days\n"}],
        reason="Asked",
    )
    observe(
        "ab",
        "Refund 500 euros",
        constraints=["Be brief"],
        planned=["Pay", "Ask"],
        state={"order": {"id": 7, "paid": True}},
        artifacts=[{"path": "terms.md", "content": "Pay in 45 days\n"}],
        summary="Urgent",
    )
    page = read(address(2, 1))

    assert changes(page) == {
        "Reason": ("Removed", ["Asked"], []),
        "Allowed next action": ("Changed", ["50"], ["500"]),
        "Constraints": ("Changed", ["No mail"], []),
        "Planned": ("Reordered", [], []),
        "Artifacts › terms.md › content": ("Changed", ["30"], ["45"]),
        "State › order › paid": ("Changed", ["1"], ["true"]),
        "Summary": ("Added", [], ["Urgent"]),
        "Flags": ("Added", [], ["A constraint was dropped"]),
    }
    assert "State › order › id" in text_of(page.partition('id="same"')[2])


@pytest.mark.once
def test_what_people_allowed_is_compared_too(agent, reviewer, read):
    reviewer.approve(agent.act(), edit={"arguments": {"amount": 50}})
    agent.act(summary="Again")
    assert changes(read(address(1, 2)))["As people edited it"] == ("Removed", ["argumentsamount50"], [])


def test_handoffs_of_two_tasks_are_named_by_ref_id_or_address(observe, read):
    first, second = observe("ab"), observe("ab", task_ref="x/y #2")
    by_entry = "http://localhost/p/support/tasks/x/y%20%232?handoff=1#handoff-1"
    for names in (("sup-1#1", "x/y #2#1"), (first.pk, f"/p/support/handoffs/{second.pk}"), ("#1", by_entry)):
        assert list(changes(read(address(*names)))) == ["Task"]


def test_nothing_is_compared_across_projects(observe, viewer, outsider):
    observe("ab")
    theirs = agent_of(outsider.person.memberships.get().project).hand_off(action="Their secret")
    for name in (theirs["id"], "/p/other/tasks/SUP-1?handoff=1"):
        response = viewer.browser.get(address(1, name))
        assert (response.status_code, "Their secret" in response.text) == (404, False)


def test_a_bad_choice_names_its_cause_and_is_kept(observe, viewer):
    observe("ab bc cd")
    for names, status, cause in (
        (("1", "2", "3"), 400, "3 were chosen"),
        (("1", "SUP-1#1"), 400, "the same handoff"),
        (("1", "the other"), 400, "names no handoff"),
        (("1", "9" * 30), 400, "names no handoff"),
        (("1", "9"), 404, "no handoff 9"),
        (("1", "SUP-7#1"), 404, "no task SUP-7"),
    ):
        response = viewer.browser.get(address(*names))
        assert (response.status_code, cause in response.text) == (status, True)
        assert f'value="{names[1]}"' in response.text


@pytest.mark.once
def test_one_choice_is_carried_to_other_pages(observe, viewer, read, short_pages):
    observe("ab bc cd de ef fg gh")
    chosen = viewer.browser.get(address(7)).headers["Location"]
    assert chosen.startswith(TASK)
    for page in (read(chosen), read(link(read(chosen), "The start"))):
        assert re.findall(r'name="handoff" value="(\d+)"[^>]* checked', page) == ["7"]
