"""Waiting at a terminal for an action's approval."""

from argparse import Namespace

from handrail_client import acting, handing
from handrail_client.clients import Handrail
from handrail_client.command.exits import say
from handrail_client.command.task_file import task_of
from handrail_client.connection import countdown
from handrail_client.records import Handoff, Json, Operation


def approved_and_started(client: Handrail, options: Namespace, action: Json) -> Operation:
    handoff = client.submit(handing.document_of(client, task_of(options), "", {"kind": "action", **action}))
    left = countdown(options.timeout)
    if handoff.waits:
        say_why_it_waits(handoff)
        handoff = client.wait_for(handoff, timeout=left())
    return client.start(handoff if acting.was_started(handoff) else handing.standing(handoff), timeout=left())


def say_why_it_waits(handoff: Handoff) -> None:
    if handoff.pause:
        say(handoff.pause.message)
    say(f"Waiting for {'the pause to be lifted' if handoff.pause else 'approval'}: {handoff.url}")
