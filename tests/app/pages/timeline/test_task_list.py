import re
from urllib.parse import urlencode

from tests.app.pages.timeline.reading import text_of


def test_tasks_are_found_by_waiting_and_by_owner(agent, observe, read):
    agent.hand_off()
    observe("ab", task_ref="SUP-2")
    for query, expected in {"view=waiting": ["SUP-1"], "q=Researcher": ["SUP-1"]}.items():
        assert re.findall(r"<b><bdi>(.*?)<", read(f"/p/support/tasks?{query}")) == expected


def test_a_task_without_a_goal_shows_how_it_began(observe, read):
    observe("ab", "Find the picture")
    observe("ba", "Scroll down")
    assert "SUP-1 Began: Find the picture" in text_of(read("/p/support/tasks"))


def test_a_task_is_found_by_anything_in_its_row(agent, observe, read):
    agent.hand_off("billing-agent", goal="Überweisung von €1,200.50 prüfen")
    observe("ab", "Find the picture", task_ref="SUP-2")
    observe("ba", "Scroll down", task_ref="SUP-2")
    for typed, expected in {
        **dict.fromkeys(("überweisung", "UBERWEISUNG", "1200", "1,200.50", "billing", "prüfen billing"), "SUP-1"),
        "picture": "SUP-2",
        "sup-": "SUP-2 SUP-1",
        **dict.fromkeys(("scroll", "picture billing", "%"), ""),
    }.items():
        page = read(f"/p/support/tasks?{urlencode({'q': typed})}")
        assert re.findall(r"<b><bdi>(.*?)<", page) == expected.split(), typed
