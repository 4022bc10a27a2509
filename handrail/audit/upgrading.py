"""Records the set-up of each project that an earlier release made, so that `verify` covers it from then on.

A migration does not do this, so that an upgrade or a restore alone leaves every log and its head as they were.
"""

from django.db.models import Exists, OuterRef, TextField
from django.db.models.functions import Cast

from handoffs.actors import SYSTEM
from handoffs.db.transaction import project_transaction
from handoffs.events import types_that_verify
from handoffs.models import Event, Project
from handoffs.projects.setup import describe_setup
from handrail.notifications import sealing


def record_setups() -> None:
    for project_id in unrecorded():
        with project_transaction(project_id, even_if_archived=True) as log:
            if project_id in unrecorded():  # Another server may have started at the same time.
                setup = describe_setup(log.project) | {"destinations": sealing.seal_all(log.project)}
                log.append("project.recorded", SYSTEM, {"setup": setup})


def unrecorded() -> list[int]:
    recorded = Event.objects.filter(project=OuterRef("pk"), type__in=types_that_verify("setup"))
    # The data is searched as text, so that a damaged event cannot keep a server from starting.
    recorded = recorded.annotate(text=Cast("data", TextField())).filter(text__contains='"setup":{')
    return list(Project.objects.filter(~Exists(recorded)).order_by("pk").values_list("pk", flat=True))
