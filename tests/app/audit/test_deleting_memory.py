import re
import subprocess
import sys

import pytest

from decisions.audit.erase import memory
from decisions.audit.verify import Break, verify
from handoffs.models import Event, MemoryVersion
from tests.app.audit.test_erasing import tables_holding
from tests.app.audit.test_log_page import AUDIT, MANUAL
from tests.app.search.results import page_for
from tests.support.clients import ok, refused
from tests.support.forms import form_with

KEY = "/memory/customers/eu/quokka"


def checked_alone(admin):
    """What the manual's stand-alone program says of the exported log."""
    program = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.S)[1]
    exported = admin.browser.read(f"{AUDIT}.jsonl")
    done = subprocess.run([sys.executable, "-c", program], input=exported, capture_output=True, text=True)
    return "intact" if done.returncode == 0 else done.stderr


@pytest.fixture
def remembered(agent):
    for number in range(5):
        ok(agent.put(KEY, {"value": {"likes": f"wombat {number}"}}))
    ok(agent.put("/memory/customers/other", {"value": "echidna"}))


def test_a_value_goes_with_its_history_and_its_key(remembered, project, agent, admin, monkeypatch):
    monkeypatch.setattr(memory, "BATCH", 2)
    page_for(admin, "wombat")
    assert "handrail_search_words" in tables_holding("wombat")

    assert ok(agent.request("DELETE", KEY)) == {"namespace": "customers", "key": "eu/quokka", "versions": 5}

    refused(agent.get(KEY, version=1), 404, "not_found")
    refused(agent.request("DELETE", KEY), 404, "not_found")
    assert [row["key"] for row in agent.items("/memory", history=True)] == ["other"]
    page_for(admin, "wombat")
    # The index's own pages keep the words until they are scrubbed.
    assert tables_holding("wombat") | tables_holding("quokka") <= {
        f"handrail_search_words_{t}" for t in ("data", "idx")
    }
    assert "agent deleted 2 versions of a memory value" in admin.browser.read(AUDIT)
    assert ok(agent.put(KEY, {"value": "anew", "expected_version": 0}), 201)["version"] == 1
    verify(project.pk)
    assert checked_alone(admin) == "intact"


def test_a_late_retry_does_not_bring_a_deleted_value_back(agent):
    options = {"json": {"value": 1}, "headers": {"Idempotency-Key": "one"}}
    ok(agent.request("PUT", KEY, **options))
    ok(agent.request("DELETE", KEY))

    refused(agent.request("PUT", KEY, **options), 409, "memory_deleted")
    assert not MemoryVersion.objects.exists()


def test_the_page_deletes_only_the_versions_that_it_showed(remembered, agent, reviewer, viewer):
    path = f"/p/support{KEY}"
    assert "Delete this value" not in viewer.browser.read(path)
    form = form_with("up_to", reviewer.browser, path)
    ok(agent.put(KEY, {"value": "newer"}))

    assert "Deleted 5 versions of the value. What was written after" in form.send(follow=True).text
    assert [row["version"] for row in agent.items("/memory", key="eu/quokka", history=True)] == [6]

    assert "Deleted 1 version of" in form_with("up_to", reviewer.browser, path).send(follow=True).text
    assert reviewer.browser.get(path).status_code == 404


def test_a_deletion_that_was_never_logged_is_noticed(remembered, project, agent, admin):
    ok(agent.request("DELETE", KEY))
    event = Event.objects.filter(seq=MemoryVersion.objects.get().seq)
    MemoryVersion.objects.all().delete()
    with pytest.raises(Break, match="Version 1 of memory customers/other was deleted"):
        verify(project.pk)

    event.update(data=Event.objects.filter(type="memory.written").earliest("seq").data)

    with pytest.raises(Break, match=rf"Event {event.get().seq} \(memory.written\) was changed"):
        verify(project.pk)
    assert f"altered in event {event.get().seq}" in checked_alone(admin)


def test_what_a_deletion_leaves_is_still_guarded(remembered, project, agent, admin):
    ok(agent.request("DELETE", KEY))
    first = Event.objects.filter(type="memory.written").earliest("seq")
    Event.objects.filter(pk=first.pk).update(data=first.data | {"author": "someone else"})

    with pytest.raises(Break, match=r"was changed after event \d+ erased its content"):
        verify(project.pk)
    assert f"altered in event {first.seq}" in checked_alone(admin)


def test_deleting_does_not_make_earlier_tampering_pass(remembered, project, agent):
    MemoryVersion.objects.filter(version=2).update(value="never written")
    ok(agent.request("DELETE", KEY))

    with pytest.raises(Break, match="had been changed before"):
        verify(project.pk)
