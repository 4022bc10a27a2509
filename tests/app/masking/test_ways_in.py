"""Whichever way personal data comes in, it is masked before it is stored."""

import hashlib
from urllib.parse import quote

import pytest

from decisions.audit.verify import verify
from decisions.intake.importing import import_handoffs
from decisions.reviews.flood_rejection import reject_all
from handoffs.actors import COMMAND_LINE
from handoffs.digests import digest
from handoffs.document import Document
from handoffs.models import Handoff
from handrail.connect import refusals
from handrail.connect.models import Refusal
from handrail.models import IdempotencyKey
from handrail.traces.models import Span
from tests.app.traces.spans import Trace, send
from tests.support.clients import codes, ok, refused
from tests.support.forms import form_with
from tests.support.masking import ARGUMENTS, EMAIL, NAME, PHONE, SENTENCE, mask, plain_in, tables_with_plain_values

WHY = {"reason": SENTENCE}


def test_the_search_for_plain_values_finds_them_where_nothing_is_masked(agent):
    agent.act(arguments=ARGUMENTS)
    assert "handoffs.Handoff" in tables_with_plain_values()


@pytest.mark.usefixtures("masking")
def test_what_agents_and_people_write_is_masked(project, agent, admin):
    ok(admin.put("/policy", {"rules": [{"when": {"tool": "lookup"}, "then": "allow", "spot_check": "100%"}]}))
    ok(admin.post("/tasks", {"ref": "SUP-1", "goal": SENTENCE, "plan": [SENTENCE], "acceptance": [SENTENCE]}))
    ok(admin.patch("/tasks/SUP-1", {"goal": f"{SENTENCE}!", "phases": [{"name": "Reply", "acceptance": [SENTENCE]}]}))
    artifact = {"path": f"{EMAIL}.md", "content": SENTENCE}
    run = {"thread_id": PHONE, "context": [{"role": "user", "text": SENTENCE}]}
    transfer = agent.hand_off(action=SENTENCE, constraints=[SENTENCE], artifacts=[artifact], run=run, state=ARGUMENTS)
    assert transfer["document"]["run"]["thread_id"] == PHONE  # An adapter finds its waiting handoffs by this.
    admin.approve(transfer, comments=[{"artifact": 0, "line": 1, "text": SENTENCE}], **WHY)

    said = {"goal": f"{SENTENCE}!", "constraint": SENTENCE, "first_action": SENTENCE, "sources": [f"crm/{EMAIL}"]}
    assert ok(agent.post(f"/handoffs/{transfer['id']}/readback", said | {"answers": {"address": NAME}}))["matches"]
    [constraint] = agent.task()["constraints"]
    onward = agent.hand_off("drafter", "editor", constraints=[constraint["text"]])
    assert onward["flags"] == []
    ok(agent.post(f"/handoffs/{onward['id']}/withdraw", WHY))
    ok(admin.post(f"/tasks/SUP-1/constraints/{constraint['id']}/lift", WHY))
    question = ok(agent.post("/tasks/SUP-1/questions", {"question": SENTENCE, "options": [EMAIL, PHONE]}))
    admin.verdict(question, "answer", option=EMAIL, decide=True)
    admin.verdict(ok(agent.post("/tasks/SUP-1/questions", {"question": "Who?"})), "answer", answer=SENTENCE)
    proposal = admin.approve(agent.propose(SENTENCE, task_ref=f"chat-{EMAIL}"), link=f"https://crm.example/{EMAIL}")
    ok(admin.post(f"/decisions/{proposal['ref']}/withdraw", WHY))
    ok(admin.post("/tasks/SUP-1/comments", {"text": SENTENCE}))
    ok(agent.post("/handoffs?task_ref=SUP-1", f"# Where we left off\n\n{SENTENCE}\n"))
    agent.act("drafter", "lookup", ARGUMENTS)
    [check] = admin.items("/spot-checks")
    ok(admin.post(f"/spot-checks/{check['id']}/verdicts", {"verdict": "wrong", **WHY}))
    admin.approve(ok(agent.post("/tasks/SUP-1/signoffs", {"summary": SENTENCE})), **WHY)
    ok(agent.post("/tasks/SUP-1/finish", {"summary": SENTENCE}))
    for change in ({"state": "open"}, {"owner": "editor"}, {"state": "closed"}):
        ok(admin.patch("/tasks/SUP-1", change | WHY))
    waiting = agent.act(task_ref="SUP-2")
    project.refresh_from_db()
    reject_all(project, "researcher", shown_seq=project.last_seq, by=admin.person.as_actor(), **WHY)
    assert agent.reread(waiting)["status"] == "rejected"
    ok(admin.post("/tasks/SUP-2/erase", {"confirm": "SUP-2", **WHY}))
    ok(admin.post("/tasks/SUP-1/hold", WHY))
    ok(admin.post("/pauses", {"task": PHONE, **WHY}))

    assert tables_with_plain_values() == {}
    assert "[card ending 4242 #" in agent.markdown()
    verify(project.pk)


@pytest.mark.usefixtures("masking")
def test_a_masked_ref_or_memory_key_is_found_by_what_was_sent(agent, reviewer):
    action = agent.act(task_ref=EMAIL, arguments=ARGUMENTS)
    assert agent.task(EMAIL)["ref"] == agent.task(quote(action["task_ref"]))["ref"] == action["task_ref"]
    assert [len(agent.items(path, task=EMAIL)) for path in ("/handoffs", "/reviews")] == [1, 1]
    assert "Refund 500" in reviewer.browser.read(action["url"])
    assert action["id"] in reviewer.browser.read(f"/search?q={quote(NAME.upper())}")

    for _ in range(2):
        ok(agent.put(f"/memory/crm/{EMAIL}", {"value": ARGUMENTS}))
    assert ok(agent.get(f"/memory/crm/{EMAIL}"))["version"] == 2
    assert [len(agent.items("/memory", q=text)) for text in (PHONE.replace(" ", ""), "+44 20 7946 0858")] == [1, 0]
    assert tables_with_plain_values() == {}


@pytest.mark.usefixtures("masking")
def test_spans_refusals_and_digests_of_requests_tell_nothing(agent):
    send(agent, Trace().transfer("triage", "billing", values={"gen_ai.conversation.id": EMAIL}).as_exported())
    assert any("conversation" in span.stored_facts for span in Span.objects.all())
    assert agent.task(EMAIL)["owner"] == "billing"

    assert plain_in(agent.post("/handoffs", {"kind": f"{NAME} {EMAIL}"}).text)
    assert agent.get(f"/tasks/{PHONE}").status_code == 404
    refusals.save()
    assert Refusal.objects.exists()

    body = {"question": SENTENCE}
    path = f"/tasks/{EMAIL}/questions"
    assert [agent.post(path, body, key=EMAIL).status_code for _ in range(2)] == [201, 200]
    stored = IdempotencyKey.objects.get()
    assert stored.request != digest(["POST", f"/api/v1{path}", body])
    assert stored.key != digest(["agent", "agent", EMAIL])
    assert tables_with_plain_values() == {}


def test_an_import_is_masked_and_still_adds_nothing_twice(project):
    def imported(*summaries):
        documents = [Document(task_ref="SUP-1", receiver="drafter", summary=summary) for summary in summaries]
        return sum(new for _, new in import_handoffs(project, documents, by=COMMAND_LINE))

    assert imported("Before") == 1
    mask(project)
    assert (imported("Before", SENTENCE), imported("Before", SENTENCE), Handoff.objects.count()) == (1, 0, 2)
    assert tables_with_plain_values() == {}


@pytest.mark.usefixtures("masking")
def test_a_text_file_is_masked_matches_its_own_hash_and_cannot_be_given_to_a_tool(agent):
    file = ok(agent.post(f"/files?name={EMAIL}.txt", SENTENCE))
    assert (file["masked"], file["sha256"]) == (True, hashlib.sha256(SENTENCE.encode()).hexdigest())
    assert "[card ending 4242 #" in agent.get(f"/files/{file['id']}").text

    artifact = {"path": "log.txt", "file": file["ref"], "sha256": file["sha256"]}
    assert agent.hand_off(artifacts=[artifact])["problems"] == []
    wrong = agent.try_hand_off(artifacts=[artifact | {"sha256": "0" * 64}])
    assert codes(refused(wrong, 422, "incomplete")["problems"]) == ["artifact_hash_mismatch"]
    mail = agent.try_hand_off(kind="action", tool="mail", arguments={"attachment": file["url"]})
    assert codes(refused(mail, 422, "incomplete")["problems"]) == ["mask_in_arguments"]
    assert tables_with_plain_values() == {}


def test_an_admin_turns_masking_on_and_off_on_the_settings_page(project, admin, agent):
    path = f"/p/{project.slug}/settings"
    typed = {"mask_card": "on", "mask_phone": "on", "mask_fields": "address; customer.name", "mask_phone_regions": "uk"}
    refusal = form_with("mask_fields", admin.browser, path).send(**typed)
    assert (refusal.status_code, "such as GB or DE" in refusal.text) == (422, True)
    form_with("mask_fields", admin.browser, path, refusal.text).send(mask_phone_regions="gb de")

    project.refresh_from_db()
    lists = {"fields": ["address", "customer.name"], "phone_regions": ["GB", "DE"]}
    assert project.masking == {"kinds": ["phone", "card"], **lists}
    assert agent.hand_off(summary="On 020 7946 0958")["document"]["summary"].startswith("On [phone ending 58 #")
    assert project.masking_key not in str(list(project.events.values_list("data")))

    form = form_with("mask_fields", admin.browser, path)
    del form.fields["mask_card"], form.fields["mask_phone"]
    form.send(mask_fields="", mask_phone_regions="")
    project.refresh_from_db()
    assert (project.masking, agent.hand_off(summary=PHONE)["document"]["summary"]) == ({}, PHONE)
