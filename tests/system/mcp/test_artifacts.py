"""`read_artifact`, through the official client."""

import base64
import json

import pytest

from tests.support.clients import agent_of, ok
from tests.support.files import attached, picture, upload
from tests.support.mcp_apps import model_with

pytestmark = pytest.mark.once


@pytest.fixture
def model(server, project):
    with model_with(agent_of(project, agent="drafter").key, server.url) as model:
        yield model


def read(model, path, **arguments):
    result = model.begin("read_artifact", path=path, **arguments).result()
    assert not result.is_error, result.content
    about, block = result.content
    return json.loads(about.text), block


def test_the_next_agent_reads_text_pictures_and_other_files(model, agent, admin):
    rows = "".join(f"{number},Åland\n" for number in range(5000))
    sent = {"rows.csv": rows.encode(), "photo.png": picture(), "a.zip": b"PK\x03\x04\0"}
    artifacts = [item for name, data in sent.items() for item in attached(upload(agent, data, name))]
    handoff = admin.approve(agent.hand_off(artifacts=[*artifacts, {"path": "notes.md", "content": "Approved"}]))
    agent.hand_off(to=None, kind="note", summary="Later", artifacts=[{"path": "notes.md", "content": "Unreviewed"}])
    assert f"read_artifact, handoff_id {handoff['id']}" in model("get_briefing", task_ref="SUP-1")

    pages, offset = [], 0
    while offset is not None:
        about, block = read(model, "rows.csv", handoff_id=handoff["id"], offset=offset)
        pages.append(block.text)
        offset = about["next_offset"]
    assert (len(pages), "".join(pages)) == (3, rows)
    _, image = read(model, "photo.png", task_ref="SUP-1")
    assert (image.type, image.mime_type, base64.b64decode(image.data)) == ("image", "image/png", picture())
    assert base64.b64decode(read(model, "a.zip", task_ref="SUP-1")[1].resource.blob) == sent["a.zip"]
    assert read(model, "notes.md", task_ref="SUP-1")[1].text == "Approved"


def test_it_reads_nothing_that_the_handoff_would_not_show(model, agent, admin, outsider):
    foreign = upload(outsider, b"Theirs", "theirs.txt")
    theirs = outsider.hand_off(artifacts=attached(foreign))
    borrowed = agent.hand_off(observed=True, artifacts=attached(foreign))
    own = agent.hand_off(artifacts=[{"path": "key.txt", "content": "AKIA" + "Q3EGRXA7" * 2}, "local.txt"])

    for handoff in (theirs, borrowed):
        model.fails("not_found", "read_artifact", path="theirs.txt", handoff_id=handoff["id"])
    about, block = read(model, "key.txt", handoff_id=own["id"])
    assert (about["status"], block.text) == ("pending", "[secret removed]")
    model.fails("not_found", "read_artifact", path="key.txt", task_ref="SUP-1")
    model.fails("no_content", "read_artifact", path="local.txt", handoff_id=own["id"])
    assert "“key.txt”" in str(model.fails("not_found", "read_artifact", path="typo", handoff_id=own["id"]))
    model.fails("invalid_field", "read_artifact", path="key.txt", handoff_id=own["id"], offset=99)
    model.fails("invalid_arguments", "read_artifact", path="key.txt")
    ok(admin.post("/tasks/SUP-1/erase", {"confirm": "SUP-1"}))
    model.fails("not_found", "read_artifact", path="key.txt", handoff_id=own["id"])
