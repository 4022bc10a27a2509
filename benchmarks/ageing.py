"""`python -m benchmarks.ageing DAYS KEPT TASKS`: live through some past days, and print the database's size after each.

Each day has that many tasks, which take turns, and ends as a server's background jobs would end it.
"""

import json
import os
import sys
import threading
from datetime import timedelta
from typing import Any
from uuid import uuid4

import django

from benchmarks import work


def live(days: int, kept: int, tasks: int) -> None:
    from django.db import connection

    from decisions.retention import selection
    from decisions.retention.pacing import Pace
    from handoffs import clock
    from handoffs.actors import SYSTEM
    from handoffs.models import Project
    from handrail.audit import retention
    from handrail.audit.scrubbing import scrub
    from handrail.search import indexer

    is_sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:  # for this process only
        cursor.execute("PRAGMA synchronous=OFF" if is_sqlite else "SET synchronous_commit = off")
    project, first = Project.objects.get(), clock.now() - timedelta(days=days + 2 * kept)
    for day in range(days):
        with clock.at(now := first + timedelta(days=day)):
            _work(project, [f"D{day}-{number}" for number in range(tasks)])
            indexer.run_due(threading.Event())
        with clock.at(now := now + timedelta(hours=1)):
            before = now - timedelta(days=kept)
            if retention.prune(project, selection.idle_tasks(project, before), before, by=SYSTEM, pace=Pace()).tasks:
                scrub()
            elif not is_sqlite and day % 5 == 4:
                connection.cursor().execute("VACUUM")  # as autovacuum would
        with connection.cursor() as cursor:
            whole_file = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            cursor.execute(whole_file if is_sqlite else "SELECT pg_database_size(current_database())")
            print(cursor.fetchone()[0])


def _work(project: Any, refs: list[str]) -> None:
    """Each task has nine transfers and a refund, which a person approves. Each is sent with an `Idempotency-Key`."""
    from decisions.intake.submission import submit
    from decisions.lifecycle import operations
    from decisions.reviews.verdicts import VerdictInput, give_verdict
    from decisions.tasks.finishing import finish
    from handoffs import clock
    from handoffs.digests import digest
    from handoffs.parsing.documents import read_document
    from handrail.models import IdempotencyKey

    agent, person = (project.keys.get(person__isnull=is_agents).as_actor() for is_agents in (True, False))

    def send(document: dict[str, Any]) -> Any:
        handoff, _ = submit(project, read_document(json.dumps(document).encode()), by=agent)
        key = {"key": digest(uuid4().hex), "request": digest(document), "object_id": str(handoff.pk)}
        IdempotencyKey.objects.create(project=project, created_at=clock.now(), **key)
        return handoff

    for step in range(9):
        for ref in refs:
            send(work.transfer(ref, step))
    for ref in refs:
        action = send(work.action(ref) | {"operation_key": f"refund:{ref}"})
        card = action.reviews.get()
        give_verdict(card, VerdictInput("approve", card.digest), by=person)
        operations.start(action, action.doc.arguments, by=agent)
        operations.report(action, 1, "succeeded", {"refund": f"re_{ref}"}, by=agent)
        finish(action.task, by=agent)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    django.setup()
    live(*map(int, sys.argv[1:]))
