import json
import zipfile
from io import BytesIO

import pytest
from django.apps import apps

from decisions.audit.verify import Break, verify
from decisions.models import Decision, Review
from decisions.reviews.assignment import assign
from handoffs import clock
from handoffs.actors import COMMAND_LINE
from handoffs.models import Event, OriginalValues, Task
from handoffs.projects.management import change_settings
from handrail.audit.forgetting import finding, pages, records
from handrail.connect.models import Refusal
from handrail.models import FormSubmission
from handrail.notifications import fanout
from handrail.notifications.destinations import add_webhook
from tests.app.audit.story import WORD, tell_story
from tests.app.audit.test_deleting_memory import checked_alone
from tests.app.audit.test_erasing import send_trace, tables_holding
from tests.support.clients import agent_of, ok, person_in
from tests.support.files import attached, picture, upload
from tests.support.forgetting import PAGE, Found, words_of


@pytest.fixture
def _unscrubbed(monkeypatch):
    """Scrubbing cannot run inside a test's transaction. The first test here and the system tests include it."""
    monkeypatch.setattr(pages, "_scrub_for_a_while", lambda: False)


def note(agent, ref, text):
    return agent.hand_off("scribe", None, None, kind="note", summary=text, task_ref=ref)


def test_everything_that_mentions_a_person_is_shown_exported_and_erased(transactional_db, project, agent, admin):
    add_webhook(project, "https://crm.example.com/hook", by=COMMAND_LINE, name="CRM", event_types=["task.created"])
    story = tell_story(agent, admin)
    send_trace(agent)
    rule = admin.approve(agent.propose(f"Never phone {WORD}", rule=True), reason=f"{WORD} asked")
    assign(
        Review.objects.get(pk=agent.propose(f"Or write to {WORD}?")["review"]["id"]),
        "admin",
        by=admin.person.as_actor(),
    )
    ok(agent.put(f"/memory/customers/{WORD}", {"value": 1}))
    for value in ("first", {"called": WORD}, "current"):
        ok(agent.put("/memory/desk/log", {"value": value}))
    letter = upload(agent, f"Dear {WORD.title()},".encode("utf-16"), "letter.txt")
    card = agent.hand_off(to="editor", task_ref="SUP-3", artifacts=attached(letter))["review"]
    upload(agent, picture(), "scan.png")
    pause = ok(admin.post("/pauses", {"tool": "refund", "reason": f"{WORD} complained"}))
    ok(admin.request("DELETE", f"/pauses/{pause['id']}"))
    refusal = {"key_prefix": "hr_", "door": "api", "code": "bad", "count": 1, "last_at": clock.now()}
    refused = Refusal.objects.create(project=project, detail=f"{WORD} is not a kind", **refusal)
    FormSubmission.objects.create(key="earlier", answer="an encrypted page", sent_at=clock.now())
    fanout.follow()
    head = verify(project.pk)

    found = Found(admin.browser, WORD.upper())

    assert list(found.items) == [
        "Task SUP-1",
        f"Memory value customers/{WORD}",
        "Memory value desk/log",
        "File letter.txt",
        f"Decision {rule['ref']}",
        "Decision D-5",
        f"Pause reason event-{Event.objects.get(type='pause.set').seq}",
        f"Trace {'a' * 32}",
        f"Refused request {refused.pk}",
    ]
    assert "<mark>Zebrafish</mark>" in found.page.text.replace("<bdi>", "").replace("</bdi>", "")
    assert "Deliveries: webhook CRM (crm.example.com) (1)" in found.text
    assert "The content of 1 other file," in found.text
    assert verify(project.pk) == head

    archive = zipfile.ZipFile(BytesIO(found.send("export").content))
    index = json.loads(archive.read("support/index.json"))["items"]
    task, _, log, file, decision, *_ = (json.loads(archive.read(f"support/{item['file']}")) for item in index)
    assert task["handoffs"][story.done["number"] - 1]["attempts"][0]["result"] == {WORD: f"{WORD} result"}
    assert [version["value"] for version in log] == [{"called": WORD}]
    assert archive.read(f"support/{file[0]['file']}").decode("utf-16") == "Dear Zebrafish,"
    assert decision["verdicts"][0]["reason"] == f"{WORD} asked"

    report = found.erase(reason="Request 17")

    assert "Erased 1 task, 2 memory values, 1 file, 2 decisions, 1 pause reason, 1 trace and 1 refused" in report
    assert "has been scrubbed" in report
    assert WORD not in report.lower()
    assert tables_holding(WORD[1:]) == set()
    assert list(FormSubmission.objects.values_list("answer", flat=True)) == ["dropped"]
    verify(project.pk, [head])
    assert checked_alone(admin) == "intact"
    assert agent.reread(story.other) == story.other
    assert [row["value"] for row in agent.items("/memory/desk", history=True)] == ["current"]
    assert (agent.reread(rule)["status"], [each["id"] for each in agent.cards()]) == ("withdrawn", [card["id"]])
    for path in (card["url"], "/p/support/decisions", f"/p/support/decisions/{rule['ref']}", "/p/support/pauses"):
        admin.browser.read(path)
    assert "admin erased what mentioned a person: 1 task" in admin.browser.read("/p/support/settings/audit")
    assert Found(admin.browser, WORD).items == {}


def test_a_mention_in_any_one_field_finds_its_task(project, agent, admin):
    agent.act(arguments={"customers": {"Quokka": 1}}, task_ref="KEY")
    agent.act(arguments={"phone": 2079460958}, task_ref="NUMBER")
    done = admin.approve(agent.act(task_ref="RESULT"))
    ok(agent.start(done))
    ok(agent.result(done, result=json.dumps({"to": "Line one\nQuökka"})))
    admin.approve(agent.act(task_ref="EDIT"), edit={"arguments": {"to": "quokka@example.com"}})
    admin.reject(agent.hand_off(task_ref="REASON"), reason="Ask Quokka")
    note(agent, "COMMENT", "Hello")
    ok(admin.post("/tasks/COMMENT/comments", {"text": "Quokka rang"}))
    ok(admin.post("/tasks", {"ref": "OLD-GOAL", "goal": "Help Quokka"}))
    ok(admin.patch("/tasks/OLD-GOAL", {"goal": "Help a customer"}))
    note(agent, "LONGER-WORD", "Quokkas and quokkason")

    found = Found(admin.browser, "Quokka", "207 946 0958")

    refs = {"KEY", "NUMBER", "RESULT", "EDIT", "REASON", "COMMENT", "OLD-GOAL"}
    assert set(found.items) == {f"Task {ref}" for ref in refs}


@pytest.mark.usefixtures("_unscrubbed")
def test_only_what_was_shown_and_ticked_is_erased(project, agent, admin, outsider, monkeypatch):
    for name, value in {"SLICE_SECONDS": 0, "MOST_ITEMS": 5}.items():
        monkeypatch.setattr(pages, name, value)
    monkeypatch.setattr(finding, "TASKS_IN_A_STEP", 2)
    monkeypatch.setattr(finding, "ROWS_IN_A_STEP", 10)
    for ref in ("HERS", "NAMESAKE", "CHANGED", "HELD"):
        note(agent, ref, "About Quokka")
    note(agent_of(type(project).objects.get(slug="other")), "ELSEWHERE", "About Quokka")
    for key in ("first", "over-the-limit"):
        ok(agent.put(f"/memory/notes/{key}", {"value": "Quokka"}))
    found = Found(admin.browser, "Quokka")
    assert "There are more than these 5" in found.text
    note(agent, "CHANGED", "Something new")
    note(agent, "LATER", "About Quokka")
    ok(agent.put("/memory/notes/first", {"value": "Quokka again"}))
    ok(admin.post("/tasks/HELD/hold", {"reason": "A dispute"}))

    report = found.erase(untick=["Task NAMESAKE"])

    assert list(Task.objects.exclude(erased_at=None).values_list("ref", flat=True)) == ["HERS"]
    assert [row["value"] for row in agent.items("/memory", history=True)] == ["Quokka", "Quokka again"]
    assert "Erased 1 task and 1 memory value." in report
    for words in ("Task CHANGED", "changed since it was shown", "on hold: A dispute", "newer version of the memory"):
        assert words in report.partition("Not erased")[2]
    assert "It can be exported, but not erased. An admin has put it on hold" in Found(admin.browser, "Quokka").text


@pytest.mark.usefixtures("_unscrubbed")
def test_what_cannot_be_erased_is_listed(project, agent, admin):
    namesake = person_in(project, "reviewer", "quokka")
    namesake.approve(agent.hand_off(task_ref="ONLY-REVIEWED"))
    note(agent, "refund-quokka", "A refund")
    ok(admin.put("/policy", "# Quokka is a VIP\nrules:\n  - then: review\n"))
    ok(admin.post("/pauses", {"tool": "refund", "reason": "Quokka complained"}))

    found = Found(admin.browser, "Quokka")

    assert [label.split()[0] for label in found.items] == ["Task", "Pause"]
    assert "/tasks/refund-quokka" not in found.page.text
    assert "The mention in its ref, or in the name of an agent, cannot be erased." in found.text
    report = found.erase()
    assert "The pause still stands. Lift it first." in report
    for text in (report, Found(admin.browser, "Quokka").text):
        for words in ("The account quokka", "The policy", "(policy saved)", "The erased task refund-quokka"):
            assert words in text
    assert not Task.objects.get(ref="ONLY-REVIEWED").erased_at


def test_a_mistake_erases_nothing_and_keeps_the_list(project, agent, admin, approver):
    note(agent, "SUP-1", "About <b>Quokka</b>")
    found = Found(admin.browser, "Quokka")
    assert "&lt;b&gt;" in found.page.text

    for fields, message in (
        ({"confirm": "yes"}, "To confirm, type the word erase"),
        ({"confirm": "erase", "reason": "QUOKKA asked"}, "must not mention the person"),
        ({"confirm": "erase", "untick": ["Task SUP-1"]}, "Tick at least one item"),
    ):
        page = found.send("erase", **fields)
        assert (page.status_code, message in page.text, "Task SUP-1" in words_of(page.text)) == (422, True, True)
    assert "Search again" in admin.browser.post(PAGE, search="forged", item="0", confirm="erase").text
    assert "2 letters or digits" in admin.browser.post(PAGE, terms="*").text
    assert approver.browser.post(PAGE, terms="Quokka").status_code == 403
    assert not Task.objects.get().erased_at


@pytest.mark.usefixtures("_unscrubbed")
def test_an_address_is_found_where_the_project_masked_it(project, agent, admin):
    change_settings(project, by=COMMAND_LINE, masking={"kinds": ["email"]})
    agent.act(arguments={"to": "Quokka@Example.com"}, task_ref="HERS")
    note(agent, "ANOTHER", "Write to wombat@example.com")
    for name in ("quokka", "numbat"):
        ok(agent.put(f"/memory/customers/{name}@example.com", {"value": 1}))
    assert ok(agent.request("DELETE", "/memory/customers/numbat@example.com"))["versions"] == 1
    assert (tables_holding("quokka"), OriginalValues.objects.filter(task__ref="HERS").count()) == (set(), 1)

    assert "Erased 1 task and 1 memory value." in Found(admin.browser, "quokka@example.com").erase()

    assert Task.objects.exclude(erased_at=None).get().ref == "HERS"
    assert not OriginalValues.objects.filter(task__ref="HERS").exists()
    verify(project.pk)


@pytest.mark.usefixtures("_unscrubbed")
def test_erasing_a_decision_does_not_make_earlier_tampering_pass(project, agent, admin):
    admin.approve(agent.propose("Never phone Quokka"), reason="Agreed")
    Decision.objects.update(reason="Never said")

    Found(admin.browser, "Quokka").erase()

    with pytest.raises(Break, match="had been changed before"):
        verify(project.pk)


@pytest.mark.once
def test_every_table_with_text_is_searched_or_belongs_to_no_project():
    searched = {*records.task_tables(), *records.other_tables()}
    others = {model._meta.label for model in apps.get_models() if records.text_columns(model) and model not in searched}

    through_the_log = {"handoffs.Event", "handoffs.MemoryVersion", "handoffs.File"}
    of_accounts = {"notifications.Preference", "notifications.Device", "slack.Link", "slack.LinkRequest"}
    others = {label for label in others if not label.startswith(("account.", "socialaccount.", "mfa.", "mcp."))}
    of_the_server = {"auth.Permission", "auth.Group", "contenttypes.ContentType", "sessions.Session", "slack.App"}
    without_plain_text = {"handrail.FormSubmission", "handrail.IdempotencyKey"}
    assert others == through_the_log | of_accounts | of_the_server | without_plain_text


@pytest.mark.usefixtures("_unscrubbed")
def test_confirming_twice_erases_each_item_once(project, agent, admin):
    agent.hand_off(summary=f"{WORD} asked for a refund")
    ok(agent.put("/memory/customers/latest", {"value": WORD}))
    found = Found(admin.browser, WORD)

    found.erase()
    ok(agent.put("/memory/customers/latest", {"value": "Someone else"}))
    found.erase()

    assert [Event.objects.filter(type=type).count() for type in ("task.erased", "memory.deleted")] == [1, 1]
    assert ok(agent.get("/memory/customers/latest"))["value"] == "Someone else"
    verify(project.pk)
