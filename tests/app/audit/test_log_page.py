import csv
import html
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from handoffs import clock
from handoffs.actors import SYSTEM
from handoffs.db.transaction import project_transaction
from handoffs.events import EVENT_TYPES, describe
from handoffs.events.wording import readable_name
from handoffs.models import Event, Project, Task
from handrail.audit import exports, pages
from tests.support.clients import later, ok

AUDIT = "/p/support/settings/audit"
MANUAL = Path(__file__).parents[3] / "docs" / "audit.md"


def numbers(page):
    return [int(seq) for seq in re.findall(r'id="event-(\d+)"', page)]


def seqs(**only):
    return list(Event.objects.filter(**only).order_by("-seq").values_list("seq", flat=True))


def test_filters_narrow_the_page_and_its_exports(project, agent, admin, outsider):
    admin.approve(agent.hand_off())
    with later(days=3):
        day = clock.now().date()
        agent.hand_off(task_ref="SUP-2")
    wanted = {
        "": {},
        "type=handoff.approved": {"type": "handoff.approved"},
        "type=review": {"type__startswith": "review."},
        "actor=Admin": {"type__in": ["verdict.given", "review.settled", "handoff.approved"]},
        "task=sup-2": {"task__ref": "SUP-2"},
        f"since={day}&until={day}": {"task__ref": "SUP-2"},
        "task=SUP-1&type=handoff.received&until=9999-12-31": {"task__ref": "SUP-1", "type": "handoff.received"},
    }
    for query, only in wanted.items():
        expected = seqs(project=project, **only)
        assert numbers(admin.browser.read(f"{AUDIT}?{query}")) == expected != []
        lines = admin.browser.read(f"{AUDIT}.jsonl?{query}").splitlines()
        assert [json.loads(line)["seq"] for line in lines] == expected[::-1]
    assert json.loads(lines[0])["previous_hash"] == project.events.get(seq=expected[0] - 1).hash
    project.refresh_from_db()
    assert f"support:{project.last_seq}:{project.last_hash}" in admin.browser.read(AUDIT)


def test_a_hidden_line_break_is_marked_and_not_shown_as_a_space(agent, admin):
    agent.hand_off()
    Task.objects.update(ref="SUP\u20281")
    Event.objects.update(actor={"type": "agent", "name": "tri\u2029age"})

    page = admin.browser.read(f"{AUDIT}?type=handoff.received")

    assert (page.count("U+2028"), page.count("U+2029")) == (2, 1)


def test_a_bad_filter_is_explained_and_kept(admin):
    causes = {"since=31/3/26": "year-month-day", "task=SUP-404": "no task SUP-404"}
    for query, cause in (causes | {"since=2026-02-02&until=2026-01-01": "is after"}).items():
        for address in (f"{AUDIT}.csv", AUDIT):
            page = admin.browser.get(f"{address}?{query}")
            assert (page.status_code, cause in page.text, numbers(page.text)) == (422, True, [])
    assert 'value="2026-02-02"' in page.text


def test_pages_neither_skip_nor_repeat_while_events_arrive(agent, admin, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_LENGTH", 2)
    for number in range(5):
        agent.hand_off(task_ref=f"A-{number}")
    expected, seen, link = seqs(type="task.created"), [], [None, "?type=task.created"]
    while link:
        page = admin.browser.read(AUDIT + html.unescape(link[1]))
        seen, link = seen + numbers(page), re.search(r'rel="next" href="([^"]+)"', page)
        agent.hand_off(task_ref=f"B-{len(seen)}")

    assert seen == expected


@pytest.mark.once
def test_each_event_has_a_sentence_and_the_manuals_program_checks_the_export(story, project, admin, monkeypatch):
    monkeypatch.setattr(exports, "BATCH", 7)
    told = {describe(event)[0]: event for event in Event.objects.all()}
    assert [
        event.type for sentence, event in told.items() if sentence.startswith(f"{readable_name(event.type)}, by")
    ] == []
    assert "Handoff 3 was approved, as edited, by admin (by personal key)" in told
    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1", "reason": "Gelöscht \u2028 😀"}))
    program, exported = (
        re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1],
        admin.browser.read(f"{AUDIT}.jsonl"),
    )

    def check(text):
        done = subprocess.run([sys.executable, "-c", program], input=text, capture_output=True, text=True)
        return done.stdout + done.stderr

    assert check(exported) == "{0.last_seq}:{0.last_hash}\n".format(Project.objects.get())
    assert "altered" in check(exported.replace("Keep these words", "Other words"))
    assert "altered" in check(exported.replace('"verdict":"reject"', '"verdict":"approve"'))
    assert "breaks at event 1" in check(exported.replace("command line", "someone", 1))


def test_an_event_of_an_unknown_type_or_shape_is_still_readable(project, admin, monkeypatch):
    with project_transaction(project.pk) as log, monkeypatch.context() as another_release:
        another_release.setitem(EVENT_TYPES, "saved_view.shared", EVENT_TYPES["member.added"])
        log.append("saved_view.shared", SYSTEM, {"name": "<b>Mine</b>", "is_public": True})
        log.append("member.added", SYSTEM, {})
    page = admin.browser.read(AUDIT)

    assert "Saved view shared, by Handrail" in page
    assert "Name: &lt;b&gt;Mine&lt;/b&gt;; Is public: yes" in page
    assert "Member added, by Handrail" in page


def test_no_cell_of_the_csv_is_a_formula(agent, admin):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "a;=1", 'a";"=1', "a\r\n=1", "＝1", "é" * 40_000]
    agent.hand_off(task_ref="-1")
    for text in formulas:
        admin.browser.post("/p/support/comment/-1", text=text)
    text = admin.browser.get(f"{AUDIT}.csv").content.decode("utf-8-sig")

    rows = list(csv.DictReader(io.StringIO(text)))
    words = [row["words"] for row in rows if row["type"] == "comment.added"]
    assert words[:-1] == ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "'=1", "a;'=1", 'a";\'"=1', "a =1", "'＝1"]
    assert (len(words[-1]) <= 32_767, rows[-1]["task_ref"], len(rows)) == (True, "'-1", Event.objects.count())
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]


def test_a_search_for_an_actor_says_where_it_stopped_and_offers_the_rest(project, agent, admin, monkeypatch):
    admin.approve(agent.hand_off())
    for number in range(3):
        agent.hand_off(task_ref=f"T-{number}")
    monkeypatch.setattr("handrail.audit.filters.MOST_CHECKED", 5)

    recent, whole = (admin.browser.read(f"{AUDIT}?actor=admin{more}") for more in ("", "&everything=1"))
    assert numbers(recent) == []
    assert 'href="?actor=admin&amp;everything=1">Check all events' in recent
    assert numbers(whole) == seqs(type__in=["verdict.given", "review.settled", "handoff.approved"])
    assert "Check all" not in whole
    assert len(admin.browser.read(f"{AUDIT}.jsonl?actor=admin").splitlines()) == 3
