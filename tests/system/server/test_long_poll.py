"""`?wait=` on a real server."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse
from pathlib import Path

import pytest
from django.db import connection

from handoffs.actors import COMMAND_LINE
from handoffs.projects.keys import find_key, revoke_key
from tests.support.clients import Api, later, ok, refused
from tests.support.programs import eventually
from tests.support.servers import Server, handrail_after
from tests.support.waiters import Waiter


def test_a_wait_ends_still_pending_when_its_time_is_up(server, agent):
    response = agent.get(f"/handoffs/{agent.hand_off()['id']}", wait=0.2)
    assert ok(response, 200)["status"] == "pending"
    assert "x-handrail-wait" not in response.headers


@pytest.mark.parametrize("ending", ["approved", "rejected", "withdrawn", "superseded"])
def test_scenario_15_each_ending_wakes_the_agent_with_its_own_status_and_reason(server, agent, reviewer, ending):
    handoff = agent.hand_off()
    with Waiter(agent, f"/handoffs/{handoff['id']}") as waiter:
        agent.hand_off(task_ref="SUP-2")
        assert waiter.is_waiting()
        {
            "approved": lambda: reviewer.approve(handoff, reason="Because"),
            "rejected": lambda: reviewer.reject(handoff, "Because"),
            "withdrawn": lambda: agent.post(f"/handoffs/{handoff['id']}/withdraw", {"reason": "Because"}),
            "superseded": lambda: agent.hand_off(action="Something else"),
        }[ending]()
        answer = waiter.answer()

    reason = "researcher replaced it with handoff 2." if ending == "superseded" else "Because"
    assert (answer["status"], answer["outcome"]["reason"]) == (ending, reason)


# The page that follows a verdict is not found until the test says so, and the log is not polled meanwhile.
SLOW_TO_MOVE_ON = """
import pathlib, time
from handrail.pages.inbox import verdicts
from handrail.server.event_watcher import EventWatcher
EventWatcher.__init__.__kwdefaults__["poll_seconds"] = 3600
def following(*_):
    while not pathlib.Path({signal!r}).exists():
        time.sleep(0.02)
    return "/"
verdicts._following = following
"""


def test_an_agent_goes_on_before_the_reviewers_next_card_has_been_found(environment, agent, reviewer, tmp_path):
    signal = tmp_path / "go"
    with Server(environment, command=handrail_after(SLOW_TO_MOVE_ON.format(signal=str(signal)))) as server:
        agent.url = reviewer.browser.url = server.url
        handoff = agent.hand_off()
        card = handoff["review"]
        with Waiter(agent, f"/handoffs/{handoff['id']}") as waiter, ThreadPoolExecutor(1) as thread:
            assert waiter.is_waiting()
            form = {"verdict": "approve", "digest": card["digest"]}
            posted = thread.submit(reviewer.browser.post, f"/reviews/{card['id']}/verdict", **form)
            try:
                assert (waiter.answer()["status"], posted.done()) == ("approved", False)
            finally:
                signal.touch()
        assert posted.result().is_redirect


SLOW_COMMITS = """
import time
from django.db.backends.base.base import BaseDatabaseWrapper
from handrail.server.event_watcher import EventWatcher
EventWatcher.__init__.__kwdefaults__["poll_seconds"] = 3600
commit = BaseDatabaseWrapper._commit
BaseDatabaseWrapper._commit = lambda self: time.sleep({seconds}) or commit(self)
"""


@pytest.mark.parametrize("seconds", [0.05, 0.6])
def test_an_agent_gets_its_verdict_however_slow_the_commit_is(environment, agent, reviewer, seconds):
    handoff = agent.hand_off()
    with Server(environment, command=handrail_after(SLOW_COMMITS.format(seconds=seconds))) as server:
        agent.url = reviewer.url = server.url
        with Waiter(agent, f"/handoffs/{handoff['id']}") as waiter:
            assert waiter.is_waiting()
            reviewer.approve(handoff)
            assert waiter.answer()["status"] == "approved"


def test_scenario_15_a_deadline_wakes_the_agent_too(server, agent, admin):
    ok(admin.put("/policy", "rules: [{then: review, escalate_after: 1s, expires_after: 3s}]"))
    with Waiter(agent, f"/handoffs/{agent.hand_off()['id']}") as waiter:
        answer = waiter.answer()
    assert (answer["status"], answer["review"]["state"]) == ("expired", "expired")
    assert "deadline" in answer["outcome"]["reason"]


def test_a_deadline_that_passed_while_no_server_ran_is_acted_on_at_the_start(environment, agent, admin):
    ok(admin.put("/policy", "rules: [{then: review, escalate_after: 1h, expires_after: 4h}]"))
    with later(hours=-5):
        expired = agent.hand_off()
    with later(hours=-2):
        escalated = agent.act()
    with Server(environment):
        eventually(lambda: agent.reread(expired)["status"] == "expired")
        assert eventually(lambda: agent.reread(escalated)["review"]["escalated_at"])


def test_a_held_agent_waits_on_through_the_release_to_the_verdict(server, agent, reviewer, admin):
    for _ in range(2):
        reviewer.approve(agent.hand_off("a", "b"))
        reviewer.approve(agent.hand_off("b", "a", "Again"))
    held = agent.hand_off("a", "b")
    # A verdict on the loop also approves what it held, if that person could have approved it alone.
    ok(admin.put("/policy", {"rules": [{"then": "review", "role": "approver"}]}))
    with Waiter(agent, f"/handoffs/{held['id']}") as waiter:
        reviewer.verdict(agent.cards()[0], "continue")
        assert waiter.is_waiting()
        admin.approve(agent.reread(held))
        assert waiter.answer()["status"] == "approved"


def test_reviews_and_events_can_be_waited_for_and_another_process_wakes_them(server, agent, approver):
    proposal = agent.propose()
    last = agent.items("/events")[-1]["seq"]
    with Waiter(agent, f"/reviews/{proposal['review']['id']}") as review, Waiter(agent, "/events", after=last) as log:
        assert review.is_waiting()
        assert log.is_waiting()
        Api(approver.key).approve(proposal)  # in this process, not the server's
        assert (review.answer()["state"], log.answer()["items"][0]["type"]) == ("settled", "verdict.given")


def test_scenario_5_an_agent_that_hangs_up_changes_nothing(server, agent, reviewer):
    handoff = agent.hand_off()
    with Waiter(agent, f"/handoffs/{handoff['id']}") as waiter:
        assert waiter.is_waiting()

    assert agent.reread(handoff, wait=0.3) == handoff
    assert reviewer.approve(handoff)["status"] == "approved"


def test_revoking_a_key_ends_its_waits(server, agent):
    with Waiter(agent, f"/handoffs/{agent.hand_off()['id']}") as waiter:
        assert waiter.is_waiting()
        revoke_key(find_key(agent.key), by=COMMAND_LINE)
        assert waiter.answer()["code"] == "bad_key"


def test_waiters_take_no_thread_and_no_connection_each(server, agent, reviewer):
    process = Path(f"/proc/{server.process.pid}")
    if not process.exists():
        pytest.skip("Counting another process's threads needs /proc.")
    handoff = agent.hand_off()
    with ExitStack() as stack:
        waiters = [stack.enter_context(Waiter(agent, f"/handoffs/{handoff['id']}")) for _ in range(200)]
        assert agent.task()["owner"] == "researcher"  # behind them in the queue, so each has had its first answer
        assert waiters[-1].is_waiting()

        # Eight for Django, the follower, four for background work, and the main thread (or this test's connection).
        assert len(list((process / "task").iterdir())) <= 14
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()")
                assert cursor.fetchone()[0] <= 14
        reviewer.approve(handoff)
        assert {waiter.answer()["status"] for waiter in waiters} == {"approved"}


def test_scenario_4_a_review_outlives_a_killed_server(environment, agent, reviewer):
    with Server(environment) as first:
        agent.url = reviewer.url = reviewer.browser.url = first.url
        handoff = agent.hand_off()
        with Waiter(agent, f"/handoffs/{handoff['id']}") as waiter:
            assert waiter.is_waiting()
            first.process.kill()
            first.process.wait()
            with pytest.raises(ConnectionError):
                waiter.answer()

    with Server(environment, port=first.port), Waiter(agent, f"/handoffs/{handoff['id']}") as waiter:
        assert handoff["review"]["digest"] in reviewer.browser.read(handoff["url"])
        assert waiter.is_waiting()
        reviewer.approve(handoff)
        assert waiter.answer()["status"] == "approved"


@pytest.mark.once
@pytest.mark.parametrize("workers", ["1", "2"])
def test_stopping_the_server_answers_its_waiters(environment, agent, workers):
    with Server(environment, "--workers", workers) as own:
        agent.url = own.url
        with Waiter(agent, f"/handoffs/{agent.hand_off()['id']}") as waiter:
            assert waiter.is_waiting(1)
            own.process.terminate()
            assert waiter.answer()["status"] == "pending"
        own.process.wait(30)
        assert "Traceback" not in own.output


@pytest.mark.once
def test_an_oversized_body_is_refused_before_it_is_sent(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=20) as client:
        client.sendall(b"POST /api/v1/handoffs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9999999999\r\n\r\n")
        with HTTPResponse(client) as response:
            response.begin()
            assert (response.status, json.load(response)["code"]) == (413, "too_large")


@pytest.mark.once
@pytest.mark.parametrize("header", ["text/plain; charset=hex", "a/b; charset*=x''%ff", "a/b; charset=idna"])
def test_a_content_type_that_cannot_be_decoded_is_refused(server, agent, header):
    refused(agent.request("POST", "/handoffs?a=%ff", content="{}", headers={"Content-Type": header}), 400, "bad_header")


@pytest.mark.once
def test_chunked_bodies_are_read_up_to_the_limit(server, agent):
    def send(size):
        return agent.request("POST", "/handoffs", content=iter([b'{"kind": "note", "summary": "', b"x" * size, b'"}']))

    assert len(ok(send(2_000_000))["document"]["summary"]) == 2_000_000
    refused(send(2_100_000), 413, "too_large")
    assert len(agent.items("/tasks")) == 1
