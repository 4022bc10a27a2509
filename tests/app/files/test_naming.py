"""Files as a handoff's artifacts: on cards, in the log and when a task is erased."""

import uuid

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from decisions.audit.verify import Break, verify
from handoffs.models import File, FileChunk, Handoff
from tests.support.backups import contents, taken
from tests.support.clients import codes, ok, refused
from tests.support.files import attached, picture, upload


@pytest.fixture
def photo(agent):
    return upload(agent, picture(), "parcel.png")


def image_of(file):
    return f'<img src="/p/support/files/{file["id"]}" width="40" height="30"'


def erase(admin, ref):
    ok(admin.post(f"/tasks/{ref}/erase", {"confirm": ref}))


def test_each_way_to_name_a_file_shows_it_on_the_card(agent, viewer, photo):
    ways = [{"path": "p", name: photo[value]} for name in ("file", "url") for value in ("ref", "url")]
    for number, artifact in enumerate([*ways, photo, photo["ref"], {"File": photo}]):
        handoff = agent.hand_off(task_ref=f"T-{number}", artifacts=[artifact])

        assert handoff["document"]["artifacts"][0]["file"] == photo["ref"]
        with CaptureQueriesContext(connection) as queries:
            card = viewer.browser.read(handoff["review"]["url"])
            agent.items("/handoffs")
        assert image_of(photo) in card
        assert f'href="{photo["url"]}"' not in card
        assert not [query for query in queries if "handoffs_file" in query["sql"]]


def test_other_values_of_file_and_url_mean_what_they_did_before_uploads(agent):
    artifacts = [{"path": "a", "file": value} for value in ("src/a.py", "file:///a", 3, {"ref": 1}, ["x"], "hrf_a.py")]
    artifacts += [{"path": "a", "url": f"https://chat.example/api/v1/files/{uuid.uuid4()}"}, {"path": "hrf_data"}]

    with CaptureQueriesContext(connection) as queries:
        stored = agent.hand_off(artifacts=artifacts)["document"]["artifacts"]

    assert stored[:6] == [{"path": "a", "fields": {"file": each["file"]}} for each in artifacts[:6]]
    assert stored[6:] == artifacts[6:]
    assert not [query for query in queries if "handoffs_file" in query["sql"]]


def test_a_file_that_is_unknown_foreign_or_different_makes_it_incomplete(agent, viewer, outsider, photo):
    foreign = upload(outsider, picture(), "theirs.png")
    artifacts = [
        {"path": "a", "file": photo["ref"][:-1]},
        {"path": "b", "url": foreign["url"]},
        *attached(photo, sha256="0" * 64),
        *attached(photo, sha256=f"sha256:{photo['sha256'].upper()}", content="What the photo shows"),
    ]

    problem = refused(agent.try_hand_off(artifacts=artifacts), 422, "incomplete")

    assert [(each["code"], each["field"]) for each in problem["problems"]] == [
        ("unknown_file", "artifacts[0].file"),
        ("unknown_file", "artifacts[1].file"),
        ("artifact_hash_mismatch", "artifacts[2].sha256"),
    ]
    checked = ok(agent.post("/handoffs/check", problem["handoff"]["document"]))
    assert codes(checked["problems"]) == codes(problem["problems"])
    assert viewer.browser.read(problem["handoff"]["url"]).count("had not been uploaded") == 2


def test_the_file_stays_on_a_handoff_that_is_edited_claimed_or_only_observed(agent, admin, photo):
    free = admin.approve(agent.hand_off(to=None, artifacts=attached(photo)), edit={"allowed_next_action": "Look"})
    ok(admin.put("/contracts/any", {"applies_to": {"to": "drafter"}, "readback": "required"}))
    agent.hand_off("drafter", "editor")
    observed = agent.hand_off(task_ref="SUP-2", observed=True, artifacts=attached(photo))

    for handoff in (free, observed):
        assert image_of(photo) in admin.browser.read(handoff["url"])
        assert Handoff.objects.get(pk=handoff["id"]).stored_terms["files"][photo["ref"]]["sha256"] == photo["sha256"]


def test_a_sign_off_shows_the_picture_and_goes_stale_when_it_is_replaced(agent, admin, photo):
    ok(admin.post("/tasks", {"ref": "SUP-1", "phases": ["Inspect"]}))
    agent.hand_off(to=None, kind="note", summary="Done", artifacts=attached(photo))
    card = ok(agent.post("/tasks/SUP-1/signoffs"))
    page = admin.browser.read(card["url"])
    assert image_of(photo) in page
    assert "Only its name was sent" not in page

    other = upload(agent, picture(mode="L"), "parcel.png")
    agent.hand_off(to=None, kind="note", summary="Done", artifacts=attached(other))

    refused(admin.try_verdict(card, "approve"), 409, "stale")


def test_the_briefing_says_how_to_read_each_artifact_that_handrail_holds(agent, admin, photo):
    artifacts = [*attached(photo), {"path": "notes.md", "content": "Hello"}, "elsewhere.txt"]
    handoff = admin.approve(agent.hand_off(artifacts=artifacts))
    agent.delegate("drafter", "checker", "Check it")
    report = agent.report("checker", artifacts=[{"path": "findings.md", "content": "Fine"}])

    lines = agent.markdown().splitlines()

    how = f"read it with read_artifact, handoff_id {handoff['id']}"
    assert f"- Artifact: “parcel.png” ({how}, or download {photo['ref']})" in lines
    assert f"- Artifact: “notes.md” ({how})" in lines
    assert "- Artifact: “elsewhere.txt”" in lines
    assert any("findings.md" in line and report["id"] in line for line in lines)


CHANGES = {
    "its content": lambda: FileChunk.objects.update(data=picture(mode="L")),
    "its description": lambda: File.objects.update(name="other.png"),
    "was deleted": lambda: File.objects.all().delete(),
    "was added": lambda: File.objects.create(**File.objects.values().get() | {"id": "hrf_1", "seq": 999}),
}


@pytest.mark.parametrize("named", CHANGES)
def test_verify_notices_a_changed_file(project, agent, photo, named):
    agent.hand_off(artifacts=attached(photo))
    verify(project.pk)

    CHANGES[named]()

    with pytest.raises(Break, match=rf"File hrf_\w+ .*{named}"):
        verify(project.pk)


def test_changed_bytes_are_not_given_out_and_erasing_does_not_hide_the_change(agent, admin, photo):
    agent.hand_off(artifacts=attached(photo))
    CHANGES["its content"]()

    refused(agent.get(f"/files/{photo['id']}"), 409, "file_changed")
    erase(admin, "SUP-1")
    assert agent.items("/events", type="task.erased")[0]["data"]["was_intact"] is False


def test_erasing_deletes_a_file_once_no_other_task_names_it(project, agent, admin, photo):
    own = upload(agent, b"an address", "label.txt")
    agent.hand_off(artifacts=[*attached(photo), *attached(own)])
    agent.hand_off(task_ref="SUP-2", artifacts=attached(photo))

    erase(admin, "SUP-1")
    assert [agent.get(f"/files/{file['id']}").status_code for file in (own, photo)] == [404, 200]
    erase(admin, "SUP-2")

    assert not FileChunk.objects.exists()
    everything = str(contents(taken()))
    assert not [text for text in ("parcel.png", "label.txt", own["sha256"], photo["sha256"]) if text in everything]
    assert "the last task that named it was erased" in admin.browser.read(reverse("audit", args=["support"]))
    verify(project.pk)
