from decisions.models import ReviewKind
from handoffs.digests import digest
from handrail.demo import open_demo
from tests.support.clients import Api, http, ok


def test_a_review_reads_as_events_in_order(agent, reviewer):
    last = agent.items("/events")[-1]["seq"]
    handoff = reviewer.approve(agent.hand_off())
    events = agent.items("/events", after=last)

    assert [(event["type"], event["actor"]["type"]) for event in events] == [
        ("task.created", "agent"),
        ("handoff.received", "agent"),
        ("review.opened", "policy"),
        ("verdict.given", "person"),
        ("review.settled", "person"),
        ("handoff.approved", "person"),
    ]
    assert (events[-1]["task_ref"], events[-1]["data"]["handoff"]) == ("SUP-1", handoff["id"])


def test_the_demos_events_are_numbered_and_chained_as_stored(db):
    project = open_demo()[0].memberships.get().project
    previous = ""
    for seq, event in enumerate(project.events.order_by("seq"), start=1):
        assert (event.seq, event.data_digest, event.hash) == (seq, digest(event.data), event.chained_to(previous))
        previous = event.hash
    assert (project.last_seq, project.last_hash) == (seq, previous)

    event.actor["name"] = "someone else"
    assert event.chained_to(project.events.get(seq=seq - 1).hash) != event.hash


def test_the_demo_has_every_kind_waiting_and_is_made_once(db):
    cards = Api(open_demo()[1]).cards()
    assert {card["kind"] for card in cards} == set(ReviewKind.values)
    assert Api(open_demo()[1]).cards() == cards


def test_every_reference_in_the_openapi_document_resolves(db):
    with http() as client:
        response = client.get("/api/v1/openapi.json")
    schemas = ok(response)["components"]["schemas"]
    used = {part.partition('"')[0] for part in response.text.split("#/components/schemas/")[1:]}
    assert {"Document", "Handoff", "Error"} <= used <= set(schemas)
