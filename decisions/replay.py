"""What a draft contract would have done to past handoffs. Nothing is changed."""

import time
from dataclasses import dataclass, field

from decisions import citing
from handoffs.contracts.meeting import problems_with
from handoffs.contracts.spec import Contract
from handoffs.errors import Problem
from handoffs.models import Handoff, Project
from handoffs.models.handoffs import SEEN_TWICE

MAX_READ = 5000
MAX_SECONDS = 5


@dataclass
class Replay:
    checked: int = 0  # the handoffs on the contract's route
    stopped_count: int = 0  # how many of those it would have stopped
    observed_left_out: int = 0
    erased_left_out: int = 0
    stopped: list[tuple[Handoff, list[Problem]]] = field(default_factory=list)  # the newest of them, up to the limit
    next: int | None = None  # where to go on from, if more remain to be listed or read
    read_all: bool = True  # false if the counts leave out older handoffs


def replay(
    project: Project, contract: Contract, *, limit: int = 100, before: int | None = None, observed: bool = False
) -> Replay:
    """Newest first. `limit` bounds the list, not the counts.

    Observed handoffs are never stopped, so they are tried only on request. Erased ones have nothing left to check.
    """
    result, decisions = Replay(), citing.load(project)
    rows = project.handoffs.filter(kind=contract.applies_to.kind).exclude(SEEN_TWICE)
    rows = (rows.filter(seq__lt=before) if before else rows).select_related("task").order_by("-seq")
    deadline = time.monotonic() + MAX_SECONDS
    for read, handoff in enumerate(rows[: MAX_READ + 1].iterator(chunk_size=100)):
        if read and (read == MAX_READ or time.monotonic() > deadline):
            result.next, result.read_all = result.next or handoff.seq + 1, False
            break
        if not contract.applies_to.covers(handoff.doc.model_copy(update={"receiver": handoff.receiver})):
            continue
        if handoff.task.erased_at:
            result.erased_left_out += 1
            continue
        if handoff.observed and not observed:
            result.observed_left_out += 1
            continue
        result.checked += 1
        standing = citing.standing(decisions, handoff.task_id, when=handoff.created_at)
        if problems := problems_with(handoff.doc, contract, standing):
            result.stopped_count += 1
            if len(result.stopped) < limit:
                result.stopped.append((handoff, problems))
            else:
                result.next = result.next or handoff.seq + 1
    return result
