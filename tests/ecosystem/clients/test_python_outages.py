import time
from email.utils import formatdate

import httpx
import pytest
from handrail_client import Handrail, InDoubt, Refused, Unreachable, connection

from tests.ecosystem.clients.python_support import TRANSFER, allow_actions, card, client_of, meanwhile
from tests.support.clients import Api, agent_of, person_in
from tests.support.programs import eventually
from tests.support.servers import SHORT_MINUTE, Server, handrail_after


@pytest.fixture
def handrail(form, faulty, agent):
    return client_of(form, faulty.url, agent.key)


def test_both_clients_keep_waiting_while_the_server_is_killed_and_started_again(environment, project, caplog):
    key, person = agent_of(project).key, person_in(project, "reviewer").key
    with Server(environment) as first:
        reviewer = Api(person, first.url)
        clients = [client_of(form, first.url, key, retry_for=0) for form in ("sync", "async")]
        sent = [client.hand_off(f"SUP-{n}", wait=False, **TRANSFER) for n, client in enumerate(clients)]
        waits = [meanwhile(client.wait_for, handoff) for client, handoff in zip(clients, sent, strict=True)]
        assert len(reviewer.cards()) == 2
        first.process.kill()
    eventually(lambda: caplog.text.count("Still trying to reach") == 2)

    with Server(environment, port=first.port):
        for handoff in sent:
            reviewer.approve(handoff.raw)
        assert [wait.result(30).status for wait in waits] == ["approved"] * 2


def test_a_lost_reply_makes_no_second_write(handrail, faulty, agent):
    faulty.faults = {"/handoffs": ["drop", (502, {})], "/decisions": ["drop"], "/k": ["drop"]}

    handrail.note("SUP-1", "Half done")
    handrail.propose("Renew")
    assert handrail.remember("n", "k", 1, expected_version=0).version == 1

    assert len(agent.items("/handoffs")) == len(agent.items("/decisions")) == 1
    keys = [request["key"] for request in faulty.requests("/handoffs")]
    assert keys == [keys[0]] * 3


def test_retry_after_is_honoured(handrail, faulty):
    faulty.faults = {"/handoffs": [(429, {"Retry-After": "0.4"}), (503, {"Retry-After": "0.5"})]}

    handrail.note("SUP-1", "Half done")

    first, second, third = (request["at"] for request in faulty.seen)
    assert (second - first >= 0.4, third - second >= 0.5) == (True, True)


def test_a_rest_longer_than_our_patience_ends_the_call_rather_than_being_cut_short(handrail, faulty):
    waiting = handrail.hand_off("SUP-1", wait=False, **TRANSFER)
    for said in ("3600", formatdate(time.time() + 3600, usegmt=True)):
        faulty.faults, faulty.seen = {"": [(503, {"Retry-After": said})] * 2}, []
        for call in (lambda: handrail.note("SUP-1", "Half done"), lambda: handrail.wait_for(waiting, timeout=0.05)):
            with pytest.raises(Unreachable, match="503") as error:
                call()
            assert error.value.retry_after > 3000
        assert len(faulty.seen) == 2


def test_a_lost_grant_runs_nothing_and_asks_a_person(handrail, faulty, admin):
    allow_actions(admin)
    faulty.faults, paid = {"/start": ["drop"]}, []

    with pytest.raises(InDoubt) as doubt:
        handrail.run_once("SUP-1", "refund", {}, lambda: paid.append(1))

    assert (paid, card(admin)["id"]) == ([], doubt.value.review_id)
    admin.verdict(card(admin), "did_not_happen", reason="The reply was lost")
    handrail.run_once("SUP-1", "refund", {}, lambda: paid.append(1))
    assert (paid, len(admin.items("/handoffs"))) == ([1], 1)


def test_a_start_that_never_arrived_and_a_lost_receipt_do_no_harm(handrail, faulty, admin):
    allow_actions(admin)
    faulty.faults = {"/start": [(503, {})], "/result": ["drop"]}

    assert handrail.run_once("SUP-1", "refund", {}, lambda: "paid") == "paid"

    operation = admin.items("/handoffs")[0]["operation"]
    assert (operation["state"], operation["attempt"], admin.cards()) == ("succeeded", 1, [])


def test_a_result_that_cannot_be_reported_is_returned_and_not_run_again(form, faulty, agent, admin, caplog):
    allow_actions(admin)
    faulty.faults, handrail = {"/result": [(503, {})]}, client_of(form, faulty.url, agent.key, retry_for=0)

    assert handrail.run_once("SUP-1", "refund", {}, lambda: "paid") == "paid"

    assert "succeeded, but that could not be reported" in caplog.text
    with pytest.raises(InDoubt):
        handrail.run_once("SUP-1", "refund", {}, pytest.fail)


def test_with_the_server_down_nothing_runs(form, nowhere):
    with pytest.raises(Unreachable, match=nowhere):
        client_of(form, nowhere, "key", retry_for=0.1).run_once("SUP-1", "refund", {}, pytest.fail)


def test_a_wrong_key_or_address_is_named_and_not_tried_again(faulty, agent, nowhere):
    with pytest.raises(Refused) as refusal:
        Handrail(faulty.url, "wrong").briefing()
    assert refusal.value.status == 401

    faulty.faults = {"": [(200, {}), (307, {"Location": nowhere}), (404, {})]}
    for _ in range(3):
        with pytest.raises(Refused, match="Check HANDRAIL_URL"):
            Handrail(faulty.url, agent.key).recall("n", "k")
    assert len(faulty.seen) == 4


def test_clients_that_are_refused_together_come_back_at_different_times():
    def first_sleep():
        flow = connection.request(Handrail("http://127.0.0.1:1", "key"), "POST", "/handoffs", {})
        next(flow)
        return flow.send(httpx.Response(503, headers={"Retry-After": "2"})).seconds

    sleeps = [first_sleep() for _ in range(200)]
    assert 2 <= min(sleeps) < 2.5
    assert 3.5 < max(sleeps) <= 4


def test_items_of_a_batch_that_are_over_the_rate_limit_are_sent_again_and_recorded_once(environment, project):
    with Server(environment | {"HANDRAIL_RATE_LIMIT": "3"}, command=handrail_after(SHORT_MINUTE)) as server:
        for form in ("sync", "async"):
            agent = agent_of(project, server.url)
            notes = [{"kind": "note", "task_ref": form, "summary": f"Part {n}"} for n in range(4)]
            client = client_of(form, server.url, agent.key)

            results = client.submit_batch(notes, idempotency_key=form)

            assert [each.handoff.raw["document"]["summary"] for each in results] == [each["summary"] for each in notes]
        again = client.submit_batch(notes, idempotency_key=form)
        assert [each.handoff.id for each in again] == [each.handoff.id for each in results]
        assert len(agent.items("/handoffs")) == 8

        hasty = client_of("sync", server.url, agent_of(project).key, retry_for=0)
        assert [each.status for each in hasty.submit_batch(notes)] == [201, 201, 201, 429]
