"""Erases a task, together with its stored spans and the project's refused requests."""

from decisions.audit import erase
from handoffs.actors import Actor
from handoffs.db.transaction import project_transaction
from handoffs.models import Task
from handoffs.text import fold
from handrail.connect import refusals
from handrail.connect.models import Refusal
from handrail.traces import unread
from handrail.traces.models import Span


def erase_task(task: Task, *, confirm: str, by: Actor, reason: str = "") -> Task:
    refusals.save()  # Otherwise those still in memory would be saved after the erasure.
    with project_transaction(task.project_id):
        traces = set(task.handoffs.exclude(trace_id="").values_list("trace_id", flat=True))
        naming = Span.objects.filter(project_id=task.project_id, names_task=True).only("trace_id", "stored_facts")
        traces |= {span.trace_id for span in naming.iterator() if fold(span.facts.task_ref) == task.folded_ref}
        task = erase.erase(task, confirm=confirm, by=by, reason=reason)
        for trace_id in traces:
            Span.objects.filter(project_id=task.project_id, trace_id=trace_id).delete()
        unread.forget(task, traces)
        # A refusal can quote a request, but does not record its task, so all of them are deleted.
        Refusal.objects.filter(project_id=task.project_id).delete()
    return task
