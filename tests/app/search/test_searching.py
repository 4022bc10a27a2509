import re

import pytest

from handoffs.actors import COMMAND_LINE
from handoffs.models import Project, Role
from handoffs.projects.management import give_role
from handrail.search import index, pages
from tests.app.search.results import found, indexed_words, marked, note, page_for
from tests.support.clients import agent_of, ok

LONG = "k" * 3000
# What is stored, what finds it with the words that are marked, and what must not find it.
TEXTS = [
    ("Café Müller, STRASSE, Łódź", {"cafe": ["Café"], "MULLER straße": ["Müller", "STRASSE"], "lodz": ["Łódź"]}, []),
    ("A re\u0301sume\u0301 in ｗｉｄｅ", {"résumé": ["re\u0301sume\u0301"], "wide": ["ｗｉｄｅ"]}, []),
    ("Refunds were issued", {"refu": ["Refunds"], "issued refund": ["Refunds", "issued"]}, ["funds", "re", "refund x"]),
    ("Ship order-123 now", {"order-123": ["order-123"], "123 ship": ["Ship", "123"]}, ["order-12", "123-order"]),
    ("Ship order-1234, not order 123", {"order-1234": ["order-1234"]}, ["order-123"]),
    ("Pay €1,200.50", {"1200": ["1,200"], "1200.50": ["1,200.50"], "1,200.50": ["1,200.50"]}, ["120", "120050"]),
    ("Zahle 3.400,50 oder 5\u202f600", {"3400": ["3.400"], "3.400,50": ["3.400"], "5600": ["5\u202f600"]}, []),
    ("Send 7800, ₹1,20,000 and 3 450,000", {"7,800": ["7800"], "120000": ["1,20,000"], "450000": ["450,000"]}, []),
    ("Mail a.buyer@example.com", {"A.Buyer@example.com": ["a.buyer@example.com"]}, ["buyer@example.org"]),
    ("Возврат денег", {"ВОЗВР": ["Возврат"]}, []),
    (
        "请给客户退款。東京タワー",
        {"退款": ["退款"], "款": ["款"], "客户退": ["客户退"], "タワー": ["タワー"]},
        ["退客"],
    ),
    ("환불을 요청", {"환불": ["환불을"]}, []),
    ("ग्राहक को वापसी", {"वापसी": ["वापसी"]}, ["हक"]),
    ("اِسْتِرْدَاد المبلغ", {"استرداد": ["اِسْتِرْدَاد"]}, []),
    ("คืนเงินลูกค้า", {"เงิน": ["เงิน"]}, []),
    ("first\nsecond\tthird", {"second third": ["second", "third"]}, ["nsecond"]),
    (f"{LONG} and {'filler ' * 600}needle", {"needle": ["needle"], LONG[:100]: [LONG[:200]]}, []),
]


def test_words_are_found_alike_on_both_databases(agent, viewer, subtests):
    ids = [note(agent, text) for text, _, _ in TEXTS]
    for own, (_, finders, others) in zip(ids, TEXTS, strict=True):
        for typed, marks in finders.items():
            with subtests.test(typed[:20]):
                assert own in found(viewer, typed)
                assert set(marks) <= set(marked(viewer, typed))
        for typed in others:
            with subtests.test(f"not {typed}"):
                assert own not in found(viewer, typed)


def test_what_is_typed_is_never_syntax_and_what_is_found_is_never_markup(agent, viewer):
    both, _ = note(agent, "cats or dogs <script>alert(1)</script> {{ 7 }}"), note(agent, "cats alone")
    for typed in ("cats OR dogs", '"cats" -dogs', "cats & !dogs:*", "(cats | dogs", "dogs\\ ^cats*", "'dogs' %"):
        assert found(viewer, typed) == [both], typed
    for typed in ("words:cats", "NEAR(cats dogs)", "kind", "summary", "cats'); DROP TABLE x; --"):
        assert found(viewer, typed) == [], typed
    assert "has no letters or numbers" in page_for(viewer, '"*" \\ ·')
    assert "Only the first 12 words" in page_for(viewer, " ".join(f"w{n}" for n in range(500)))
    assert "<script>alert" not in page_for(viewer, "<script>alert")
    assert marked(viewer, "<script>alert") == ["script", "alert", "script"]


def test_tasks_handoffs_and_decisions_are_found_as_they_change(agent, admin):
    handoff = agent.hand_off(goal="Renew the freight contract")
    action = agent.act(arguments={"customer": {"name": "Freight GmbH"}, "amount": 4711})
    decision = agent.propose("Freight goes by rail")
    assert found(admin, "freight") == [decision["ref"], action["id"], handoff["id"], "SUP-1"]
    assert [found(admin, "freight", kind=kind) for kind in ("task", "decision")] == [["SUP-1"], [decision["ref"]]]
    assert found(admin, "amount 4711") == [action["id"]]

    admin.reject(action, "Suspected fraud")
    admin.approve(decision, reason="Cheaper per tonne")
    ok(admin.patch("/tasks/SUP-1", {"goal": "Cancel the lease"}))
    assert [found(admin, word) for word in ("fraud", "tonne", "lease")] == [[action["id"]], ["D-1"], ["SUP-1"]]
    assert found(admin, "freight", kind="task") == []


def test_questions_comments_and_memory_are_found_as_they_change(agent, admin):
    agent.hand_off()
    question = ok(agent.post("/tasks/SUP-1/questions", {"question": "Which carrier?", "options": ["Rail", "Barge"]}))
    seq = ok(admin.post("/tasks/SUP-1/comments", {"text": "The carrier is on strike"}))["seq"]
    ok(agent.put("/memory/rates/se", {"value": {"carrier": "Ferry"}}))
    comment = f"SUP-1?event={seq}#event-{seq}"
    assert found(admin, "carrier") == ["se", comment, question["id"]]
    kinds = {"question": question["id"], "comment": comment, "memory": "se"}
    assert all(found(admin, "carrier", kind=kind) == [own] for kind, own in kinds.items())
    for path in re.findall('class="row-link" href="(.*?)"', page_for(admin, "carrier")):
        assert "carrier" in admin.browser.get(path, follow=True).text

    admin.verdict(question, "answer", answer="Take the zeppelin")
    ok(agent.put("/memory/rates/se", {"value": "By lorry"}))
    assert [found(admin, word) for word in ("barge", "zeppelin")] == [[question["id"]]] * 2
    assert [found(admin, word) for word in ("lorry", "rates", "ferry")] == [["se"], ["se"], []]
    assert "ferry" not in indexed_words()


def test_only_a_persons_own_projects_are_searched(agent, viewer, outsider):
    other = Project.objects.get(slug="other")
    ours, theirs = note(agent, "A walrus"), note(agent_of(other), "Another walrus")
    assert (found(viewer, "walrus"), found(outsider, "walrus")) == ([ours], [theirs])
    assert found(viewer, theirs) == []
    assert viewer.browser.get("/search?q=walrus&project=other").status_code == 404

    give_role(other, viewer.person, Role.VIEWER, by=COMMAND_LINE)
    assert (found(viewer, "walrus"), found(viewer, "walrus", project="support")) == ([theirs, ours], [ours])
    text = page_for(viewer, "sup-1").partition("With these words")[0]
    assert "/p/other/tasks/SUP-1" in text
    assert "/p/support/tasks/SUP-1" in text


@pytest.mark.once
def test_a_ref_jumps_straight_there(agent, viewer):
    handoff, _ = note(agent, "As D-1 says"), agent.propose()
    for typed, path in {
        " sup-1 ": "tasks/SUP-1",
        "d-1": "decisions/D-1",
        handoff.upper(): f"handoffs/{handoff}",
    }.items():
        assert viewer.browser.get("/search", params={"q": typed}).headers["Location"] == f"/p/support/{path}"
    assert found(viewer, '"D-1"') == [handoff]
    assert found(viewer, "D-" + "9" * 30) == []
    assert "The kinds are" in viewer.browser.get("/search?q=a&kind=memo").text


def test_pages_run_from_the_newest_across_shelves_and_say_where_they_stop(agent, viewer, monkeypatch):
    monkeypatch.setattr(index, "_SHELF_BITS", 1)
    monkeypatch.setattr(pages, "PAGE_LENGTH", 3)
    monkeypatch.setattr(pages, "MOST_PAGES", 2)
    ids = [note(agent, f"Parcel {n}") for n in range(7)][::-1]
    assert [found(viewer, "parcel", page=number) for number in (1, 2)] == [ids[:3], ids[3:6]]
    assert "stops at the newest 6" in page_for(viewer, "parcel", page=99)
    for few in (1, 100):  # whether or not a word counts as rare
        monkeypatch.setattr(index, "_FEW", few)
        assert (found(viewer, "parc 0"), found(viewer, "scrib parcel")) == (ids[-1:], ids[:3])


def test_a_document_with_more_words_than_an_entry_holds_is_found_by_its_first(agent, viewer):
    content = " ".join(f"ledgerline{n}x" for n in range(90_000))
    big = note(agent, "The ledger", artifacts=[{"path": "ledger.txt", "content": content}])
    assert [found(viewer, word) for word in ("ledger", "ledgerline20000x", "ledgerline89999x")] == [[big], [big], []]
