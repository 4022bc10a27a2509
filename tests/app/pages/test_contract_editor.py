import pytest

from decisions import replay
from decisions.intake import submission
from handoffs.actors import COMMAND_LINE
from handoffs.db.transaction import project_transaction
from handoffs.document import Document, Kind
from tests.app.pages.editors import open_editor
from tests.support.clients import ok

pytestmark = pytest.mark.once
MINE, THEIRS = "name: pay\nfields: {mine: fact}", "name: pay\nfields: {theirs: fact}"


def in_force(admin):
    return [contract["source"] for contract in admin.items("/contracts")]


def test_a_replay_counts_past_its_list_and_leaves_out_the_erased(project, agent, admin, monkeypatch):
    with project_transaction(project.pk):
        for n in range(153):
            fields = {"order": n} if n < 20 else {}
            note = Document(kind=Kind.NOTE, task_ref=f"SUP-{n // 50}", summary=f"Note {n}", fields=fields)
            submission.submit(project, note, by=COMMAND_LINE)
    ok(admin.post("/tasks/SUP-3/erase", {"confirm": "SUP-3"}))
    source = "name: notes\napplies_to: {kind: note}\nfields: {order: fact}"

    text = open_editor(admin, "contracts/new").submit(source=source).text
    assert "stopped 130 of 150 notes" in text
    assert "The newest 100 are listed. 3 erased handoffs were left out." in text
    assert "among the latest" not in text
    first = ok(agent.post("/contracts/replay", source))
    assert first["total"] == {
        "stopped": 130,
        "checked": 150,
        "erased_left_out": 3,
        "observed_left_out": 0,
        "read_all": True,
    }
    rest = ok(agent.post(f"/contracts/replay?cursor={first['next']}", source))
    assert (len({item["id"] for item in first["items"] + rest["items"]}), rest["next"]) == (130, None)
    assert first["checked"] + rest["checked"] == 150

    monkeypatch.setattr(replay, "MAX_READ", 13)
    text = open_editor(admin, "contracts/new").submit(source=source).text
    assert "stopped 10 of 10 notes" in text
    assert "among the latest" in text


def test_an_old_or_retired_version_says_so(admin):
    ok(admin.put("/contracts/pay", MINE)), ok(admin.put("/contracts/pay", THEIRS))
    assert "Version 2, in force" in open_editor(admin, "contracts/pay").text
    old = open_editor(admin, "contracts/pay?version=1")
    assert "old version, which no longer applies. Version 2 is in force" in old.text
    assert "Retire the contract" not in old.text

    ok(admin.request("DELETE", "/contracts/pay"))
    retired = open_editor(admin, "contracts/pay")
    assert "This contract is retired" in retired.text
    assert (retired.save().status, in_force(admin)) == (302, [THEIRS])


def test_someone_elses_save_is_noticed_after_a_replay_or_a_mistake(admin):
    ok(admin.put("/contracts/pay", "fields: {}"))
    editor = open_editor(admin, "contracts/pay")
    ok(admin.put("/contracts/pay", THEIRS))
    conflict = editor.submit(source=MINE).save("feilds: 1").save(MINE)
    assert (conflict.status, conflict.source, in_force(admin)) == (409, MINE, [THEIRS])
    assert "theirs: fact" in conflict.text
    assert (conflict.save().status, in_force(admin)) == (302, [MINE])


def test_a_new_contract_does_not_replace_another_unawares(admin):
    editor = open_editor(admin, "contracts/new")
    ok(admin.put("/contracts/pay", THEIRS)), ok(admin.put("/contracts/ship", "fields: {}"))
    conflict = editor.save(MINE)
    assert (conflict.status, conflict.source) == (409, MINE)
    assert "There is already a contract named pay" in conflict.text
    assert conflict.save(MINE.replace("pay", "ship")).status == 409, "having seen one is not having seen the other"
    assert conflict.save(MINE.replace("pay", "refund")).status == 302
    assert THEIRS in in_force(admin)
    assert conflict.save().status == 302
    assert THEIRS not in in_force(admin)


def test_a_save_does_not_undo_a_retirement_unawares(admin):
    ok(admin.put("/contracts/pay", THEIRS))
    editor = open_editor(admin, "contracts/pay")
    ok(admin.request("DELETE", "/contracts/pay"))
    conflict = editor.submit(source=MINE).save()
    assert (conflict.status, conflict.source, in_force(admin)) == (409, MINE, [])
    assert "Someone has retired pay" in conflict.text
    assert (conflict.save().status, in_force(admin)) == (302, [MINE])


def test_retiring_notices_a_version_that_was_not_seen(admin):
    retire = "/p/support/contracts/pay/retire"
    ok(admin.put("/contracts/pay", MINE))
    editor = open_editor(admin, "contracts/pay")
    ok(admin.put("/contracts/pay", THEIRS))
    conflict = editor.submit(retire)
    assert (conflict.status, in_force(admin)) == (409, [THEIRS])
    assert "Nothing was retired" in conflict.text
    assert (conflict.submit(retire).status, in_force(admin)) == (302, [])


def test_a_draft_opens_with_a_short_replay_and_its_button_reads_the_rest(agent, admin, monkeypatch):
    monkeypatch.setattr(replay, "QUICK_READ", 2)
    handoffs = [agent.hand_off(task_ref=f"SUP-{number}") for number in range(3)]
    path = f"handoffs/{handoffs[0]['id']}/contract"

    opened = admin.browser.read(f"/p/support/{path}")
    assert "stopped 0 of 2</b>" in opened
    assert "to read more" in opened
    whole = open_editor(admin, path).submit().text
    assert "stopped 0 of 3" in whole
    assert "to read more" not in whole
