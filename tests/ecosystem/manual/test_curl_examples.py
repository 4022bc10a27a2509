"""The `curl` commands on the developers' pages, sent as curl would send them."""

import argparse
import shlex
from string import Template

from tests.support.clients import http, ok
from tests.support.manual import snippets

CURL = argparse.ArgumentParser(prog="curl")
CURL.add_argument("url")
CURL.add_argument("-X", dest="method")
CURL.add_argument("-H", dest="headers", action="append")
CURL.add_argument("-d", dest="body")


def commands(page):
    return [block for block in snippets(page, "sh") if block.startswith("curl ")]


def send(command, agent, handoff=""):
    line = Template(command.replace("\\\n", "")).substitute(HANDRAIL_URL="", HANDRAIL_KEY=agent.key, HANDOFF=handoff)
    call = CURL.parse_args(shlex.split(line)[1:])
    headers = dict(header.split(": ") for header in call.headers)
    if call.body:
        headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
    with http(headers=headers) as curl:
        return curl.request(call.method or ("POST" if call.body else "GET"), call.url, content=call.body)


def test_a_handoff_is_sent_and_its_receiver_is_briefed_with_the_edit(agent, reviewer):
    sending, waiting = commands("handoffs")
    briefing, _ = commands("briefings")
    handoff = ok(send(sending, agent), 201)
    assert handoff["status"] == "pending"

    reviewer.approve(handoff, edit={"allowed_next_action": "Draft clause 1"})

    assert ok(send(waiting, agent, handoff["id"]))["outcome"]["allowed_next_action"] == "Draft clause 1"
    text = send(briefing, agent).text
    assert "“Draft clause 1”" in text
    assert "“Swedish law governs”" in text


def test_an_action_is_granted_once_and_then_gives_its_result(agent, reviewer):
    asking, starting, reporting = commands("operations")
    action = reviewer.approve(ok(send(asking, agent), 201))["id"]

    assert ok(send(starting, agent, action), 201)["attempt"] == 1
    ok(send(reporting, agent, action))

    assert ok(send(asking, agent))["id"] == action
    assert ok(send(starting, agent, action))["result"] == {"refund_id": "R-881"}


def test_a_new_memory_key_is_written_only_once(agent):
    _, writing = commands("briefings")

    assert ok(send(writing, agent), 201)["version"] == 1
    assert ok(send(writing, agent), 409)["code"] == "version_conflict"
