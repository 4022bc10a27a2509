"""Handoffs that wait in one queue share a lock and a commit, and each is still answered as it would be alone."""

from functools import partial

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext

from decisions.audit.verify import verify
from decisions.intake import recording
from handoffs import clock
from handoffs.compare.progress import steps
from handoffs.models import Handoff, Key
from handrail.api import group_commit
from handrail.models import IdempotencyKey
from handrail.web.grouping import together
from tests.app.access.test_routes import undone
from tests.app.api.test_batches import MIXED, comparable, failing_at, note, scene, transfer  # noqa: F401
from tests.support.clients import agent_of, ok
from tests.support.masking import mask
from tests.support.races import in_one_group


def sending(agent, documents, *, keys=True):
    return [partial(agent.post, "/handoffs", each, key=str(n) if keys else None) for n, each in enumerate(documents)]


def statuses(answers):
    return [answer.status_code for answer in answers]


@pytest.mark.usefixtures("scene")
@pytest.mark.parametrize("masks", [False, True], ids=["plain", "masked"])
def test_a_group_gives_the_answers_and_events_of_its_requests_made_in_turn(project, agent, masks):
    requests = sending(agent, MIXED)

    def record(answers):
        verify(project.pk)
        keys = list(IdempotencyKey.objects.order_by("key").values_list("key", "request", "object_id"))
        return comparable([[(each.status_code, each.json()) for each in answers], agent.items("/events"), keys])

    if masks:
        mask(project)
    with clock.at(clock.now()):
        with undone():
            in_turn = record([request() for request in requests])
        grouped = record(in_one_group(*requests))

    for one, other in zip(in_turn, grouped, strict=True):
        assert one == other
    assert {status for status, _ in grouped[0]} == {200, 201, 400, 409, 422}


def test_the_agents_of_a_project_share_one_transaction_and_keep_their_own_names(project, routing, outsider):
    agents = [agent_of(project, agent=name) for name in ("triage", "billing", "legal")]
    stranger = agent_of(outsider.person.memberships.get().project, agent="stranger")
    requests = [partial(each.hand_off, None, task_ref=f"T{n}", key="k") for n, each in enumerate([*agents, stranger])]

    with CaptureQueriesContext(connection) as queries:
        answers = in_one_group(*requests)

    assert [each["actor"]["name"] for each in answers] == ["triage", "billing", "legal", "stranger"]
    assert [each.sender for each in project.handoffs.order_by("seq")] == ["triage", "billing", "legal"]
    assert sum('UPDATE "handoffs_project"' in each["sql"] for each in queries) == 2  # one for each project


def test_a_retry_is_answered_from_its_first_request_even_in_the_same_group(agent):
    earlier = ok(agent.post("/handoffs", note(0), key="old"))
    sent = [
        (note(0), "old"),
        (note(1), "new"),
        (note(1), "new"),
        (note(2), "new"),
        (note(3), None),
        (note(4), "x" * 256),
    ]

    answers = in_one_group(*(partial(agent.post, "/handoffs", document, key=key) for document, key in sent))

    assert statuses(answers) == [200, 201, 200, 422, 201, 400]
    assert [answers[0].json()["id"], answers[2].json()["id"]] == [earlier["id"], answers[1].json()["id"]]
    assert [each.headers.get("Idempotent-Replayed") for each in answers[:3]] == ["true", None, "true"]
    assert ok(agent.post("/handoffs", note(1), key="new"), 200)["id"] == answers[1].json()["id"]
    assert Handoff.objects.count() == 3


def test_a_key_that_is_revoked_while_its_request_waits_writes_nothing(project, agent):
    other = agent_of(project, agent="billing")

    def revoke():  # Its turn comes after both keys have been accepted, and before the write.
        together(lambda *_: [Key.objects.filter(agent="billing").update(revoked_at=clock.now())], None, None)

    first, second, _ = in_one_group(*sending(agent, [note(0)]), *sending(other, [note(1)]), revoke)

    assert (statuses([first, second]), second.json()["code"], Handoff.objects.count()) == ([201, 403], "bad_key", 1)


def test_a_request_that_the_database_refuses_does_not_take_the_others_with_it(project, agent):
    with failing_at("order 1"):
        answers = in_one_group(*sending(agent, map(note, range(3))))

    assert (statuses(answers), Handoff.objects.count(), IdempotencyKey.objects.count()) == ([201, 503, 201], 2, 2)
    verify(project.pk)


@pytest.mark.parametrize("place", [(steps, "read"), (recording, "write")], ids=["before the lock", "under it"])
def test_a_bug_that_one_request_meets_is_logged_and_fails_only_that_request(project, agent, monkeypatch, caplog, place):
    working = getattr(*place)

    def broken(given, **options):
        ref = given.task_ref if place[0] is steps else given.task.ref
        return 1 / 0 if ref == "B" else working(given, **options)

    monkeypatch.setattr(*place, broken)

    answers = in_one_group(*sending(agent, map(transfer, "ABC")))

    assert statuses(answers) == [201, 500, 201]
    assert [each.name for each in caplog.records if each.exc_info] == [group_commit.__name__, "django.request"]
    verify(project.pk)


@pytest.mark.django_db(transaction=True)
def test_no_request_is_told_of_a_write_whose_commit_failed(agent, monkeypatch):
    def commit():
        raise OperationalError("database or disk is full")

    ok(agent.get("/tasks"))
    with monkeypatch.context() as patch:
        patch.setattr(connection, "_commit", commit)
        answers = in_one_group(*sending(agent, map(note, range(3))))

    assert (statuses(answers), Handoff.objects.count()) == ([503] * 3, 0)
    assert statuses(in_one_group(*sending(agent, map(note, range(3))))) == [201] * 3
