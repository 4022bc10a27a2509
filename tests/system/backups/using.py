"""Run in a restored installation: back it up again, verify it, and use a key and a password."""

import json
import os
import sys
import threading
from pathlib import Path

import django


def main(again, given):
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    django.setup()
    from django.conf import settings

    from decisions.audit.verify import verify
    from handoffs.models import Project
    from handrail.backups.saving import back_up
    from handrail.search import indexer, results, subjects, words
    from tests.support.clients import Api, Browser

    with Path(again).open("wb") as file:
        back_up(file)
    project, agent = Project.objects.get(), Api(given["key"])
    head = verify(project.pk)
    indexer.run_due(threading.Event())
    hits = results.hits_for(words.read_query("SUP-2"), [project], [subjects.HANDOFF], 1000)
    assert {hit.key for hit in hits} == set(project.handoffs.filter(task__ref="SUP-2").values_list("seq", flat=True))
    assert hits, "The search index is made again from what was restored."
    found = {
        "head": [head.seq, head.hash],
        "tasks": sorted(project.tasks.values_list("ref", flat=True)),
        "reviews": [str(review.pk) for review in project.reviews.all()],
        "secret_key": settings.SECRET_KEY,
        # A new task and new events take ids, which shows that the sequences go on.
        "new_handoff": agent.try_hand_off(to="editor", task_ref="NEW-1").status_code,
    }
    signing_in = Browser().post("/accounts/login/", login=given["name"], password=given["password"])
    print(json.dumps(found | {"signed_in": signing_in.headers.get("Location") == "/"}))


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
