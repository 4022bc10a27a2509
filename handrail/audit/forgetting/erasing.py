"""Erases the items that an admin chose. Each has a transaction of its own, so the work can be killed at any point."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from decisions.audit.erase import project_events
from decisions.audit.erase.blanks import ERASED
from decisions.audit.erase.decisions import erase_decision
from decisions.audit.erase.memory import delete_value
from decisions.proposals.proposals import get_decision
from handoffs.actors import Actor
from handoffs.db.masking import masked
from handoffs.db.transaction import UnitOfWork, project_transaction
from handoffs.errors import Conflict, Invalid, NotFound
from handoffs.models import Project
from handoffs.projects import files
from handoffs.projects.roles import require_admin
from handrail.audit.erasure import erase_task
from handrail.audit.forgetting import describing
from handrail.audit.forgetting.finding import STAYS_IN_A_TASK, terms_for
from handrail.audit.forgetting.records import Reader
from handrail.audit.forgetting.state import NOUNS, Erasure, Item, Kind, Remnant, Search, counted
from handrail.audit.forgetting.terms import Terms
from handrail.connect.models import Refusal
from handrail.traces.models import Span, TraceCheck
from handrail.web import resubmission

_LONGEST_REST = 0.1  # seconds


def check_reason(reason: str, terms: Sequence[str]) -> None:
    if Terms(terms).excerpt(reason):
        message = "Nothing was erased. The reason stays in the audit log, so it must not mention the person."
        raise Invalid("reason_names_person", message, field="reason")


def start(search: Search, chosen: Sequence[Item], *, reason: str) -> Erasure:
    check_reason(reason, search.terms)
    remnants = list(search.remnants.values())
    return Erasure(terms=search.terms, reason=reason, waiting=list(chosen), total=len(chosen), remnants=remnants)


class Eraser:
    def __init__(self, project: Project, erasure: Erasure, *, by: Actor) -> None:
        self._project, self._erasure, self._by = project, erasure, by
        self._reader = Reader(terms_for(project, erasure.terms))
        # Each of these is called under the lock, once nothing stands in the item's way.
        self._under_lock: dict[Kind, Callable[[Item, UnitOfWork], None]] = {
            "task": self._task,
            "file": self._file,
            "pause": self._pause,
            "trace": self._trace,
            "refusal": self._refusal,
        }

    def step(self) -> None:
        """Erase the next item. The last step also records the whole in the log. The caller then scrubs."""
        erasure, started = self._erasure, time.monotonic()
        if not erasure.done:
            resubmission.drop_answers()
        item = erasure.waiting[0]
        try:
            self._erase(item)
        except Conflict as refusal:
            mention = next(iter(item.mentions), None)
            erasure.refused.append(Remnant(what=f"{item.noun} {item.name}", why=refusal.message, mention=mention))
        else:
            erasure.erased.append(item.kind)
            self._note_what_is_left(item)
        del erasure.waiting[0]
        if not erasure.waiting and erasure.erased:
            with project_transaction(self._project.pk, even_if_archived=True) as log:
                reason = masked(log.project, erasure.reason)
                log.append("person.forgotten", self._by, {"erased": counted(erasure.erased), "reason": reason})
        time.sleep(min(time.monotonic() - started, _LONGEST_REST))  # Other writers get at least half of the time.

    def _erase(self, item: Item) -> None:
        with project_transaction(self._project.pk, even_if_archived=True) as log:
            require_admin(log.project, self._by, "forget a person")
            if obstacle := describing.obstacle_to(log.project, item):
                raise Conflict("cannot_be_erased", obstacle)
            if item.kind in self._under_lock:
                self._under_lock[item.kind](item, log)
        # These two take the lock themselves, for short steps.
        if item.kind == "decision":
            erase_decision(get_decision(self._project, item.id), by=self._by)
        elif item.kind == "memory" and (last := describing.last_mentioning(self._project, item)):
            with suppress(NotFound):  # Someone else has just deleted it.
                delete_value(self._project, last.namespace, last.key, by=self._by, up_to=last.seq)

    def _task(self, item: Item, log: UnitOfWork) -> None:
        task = log.task(int(item.id))
        if not task.erased_at and describing.version_of(task) != item.version:
            raise Conflict("task_changed", "It has changed since it was shown. Search again to see it as it is now.")
        erase_task(task, confirm=task.ref, by=self._by, reason=self._erasure.reason)

    def _file(self, item: Item, log: UnitOfWork) -> None:
        if log.project.files.filter(pk=item.id).exists():
            files.delete(item.id, "forgotten", by=self._by, log=log)
            self._record("a file", log)

    def _pause(self, item: Item, log: UnitOfWork) -> None:
        event = log.project.events.get(seq=int(item.id), type="pause.set", task=None)
        if event.data["reason"] != ERASED:
            proof = project_events.rewrite([event], lambda event: event.data | {"reason": ERASED})
            log.append("record.erased", self._by, {"what": "the reason for a pause", **proof})

    def _trace(self, item: Item, log: UnitOfWork) -> None:
        only = {"project": log.project, "trace_id": item.id}
        if Span.objects.filter(**only).delete()[0] + TraceCheck.objects.filter(**only).delete()[0]:
            self._record("the spans of a trace", log)

    def _refusal(self, item: Item, log: UnitOfWork) -> None:
        if Refusal.objects.filter(project=log.project, pk=int(item.id)).delete()[0]:
            self._record("a refused request", log)

    def _record(self, what: str, log: UnitOfWork) -> None:
        """The event also makes the background job scrub, even if this process is killed next."""
        log.append("record.erased", self._by, {"what": what, **project_events.rewrite([], lambda event: event.data)})

    def _note_what_is_left(self, item: Item) -> None:
        """Look again, so that the report rests on what is stored and not on what erasing is meant to do."""
        if item.kind == "task" and (left := self._reader.in_task(self._project.tasks.get(pk=item.id))):
            what = f"The erased task {item.name}"
            self._erasure.remnants.append(Remnant(what=what, why=STAYS_IN_A_TASK, mention=left[0]))
        elif item.kind == "memory":
            self._note_later_versions(item)

    def _note_later_versions(self, item: Item) -> None:
        namespace, _, key = item.name.partition("/")
        versions = self._project.memory.filter(namespace=namespace, key=key)
        for _, mentions in list(self._reader.matching(versions)):
            if mention := next((each for each in mentions.values() if not each.stays), None):
                what, why = f"A newer version of the {NOUNS['memory']} {item.name}", "It was written after the search."
                self._erasure.refused.append(Remnant(what=what, why=f"{why} Search again.", mention=mention))
                return
