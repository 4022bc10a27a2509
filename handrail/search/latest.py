"""Says how new each project's searchable objects can be, so that a search can skip projects with only older work."""

from collections.abc import Collection
from typing import NamedTuple

from django.db import connection

from handoffs.db.id_lists import id_list
from handoffs.models import Project
from handrail.search.subjects import HANDOFF, TASK, Subject

_TIMES = """
    SELECT id,
        (SELECT CAST(created_at AS text) FROM handoffs_handoff WHERE project_id = project.id ORDER BY seq DESC LIMIT 1),
        (SELECT CAST(created_at AS text) FROM handoffs_task WHERE project_id = project.id ORDER BY id DESC LIMIT 1),
        (SELECT CAST(at AS text) FROM handoffs_event WHERE project_id = project.id AND seq = project.last_seq)
    FROM handoffs_project AS project WHERE id IN ({})
"""


class Latest(NamedTuple):
    """The times of a project's newest handoff, task and event, as the database writes them."""

    head: str  # the project's `last_hash` before they were read. They cannot change without a new event.
    handoff: str | None
    task: str | None
    event: str | None

    def of(self, subject: Subject) -> str | None:
        # The last event is a poor guide where there is a better one: a sign-in link adds one to all of its projects.
        return self.handoff if subject is HANDOFF else self.task if subject is TASK else self.event


_known: dict[int, Latest] = {}


def by_project(projects: Collection[Project]) -> dict[int, Latest]:
    """Return the times by project id. Only those of projects that have changed since the last search are read."""
    found = {each.id: known for each in projects if (known := _known.get(each.id)) and known.head == each.last_hash}
    if heads := {each.id: each.last_hash for each in projects if each.id not in found}:
        with connection.cursor() as cursor:
            cursor.execute(_TIMES.format(id_list(heads).sql))
            for pk, *times in cursor.fetchall():
                found[pk] = _known[pk] = Latest(heads[pk], *times)
    return found
