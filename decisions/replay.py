"""Contract replay: what a draft contract would have done to past handoffs. Nothing is written."""

import time
from dataclasses import dataclass, field

from decisions.task_state import citations
from handoffs.contracts.spec import Contract
from handoffs.contracts.validate import IS_A_MASK, problems_with
from handoffs.errors import Problem
from handoffs.models import Handoff, Project
from handoffs.models.handoffs import SEEN_TWICE

MAX_READ = 5000
MAX_SECONDS = 5
QUICK_READ = 150


@dataclass
class Total:
    """The counts over every handoff that was read, whether or not it is listed."""

    checked: int = 0
    stopped: int = 0
    observed_left_out: int = 0
    erased_left_out: int = 0
    read_all: bool = True  # false if older handoffs were not read


@dataclass
class Replay:
    """One page of a replay.

    `checked` and `observed_left_out` count only as far as `next`, so they add up across pages. `total` also counts what
    was read beyond that.
    """

    checked: int = 0  # the handoffs on the contract's route
    observed_left_out: int = 0
    stopped: list[tuple[Handoff, list[Problem]]] = field(default_factory=list)  # the newest of them, up to the limit
    next: int | None = None  # the cursor of the next page, if more remain to be listed or read
    total: Total = field(default_factory=Total)


def replay(
    project: Project,
    contract: Contract,
    *,
    limit: int = 100,
    before: int | None = None,
    observed: bool = False,
    quick: bool = False,
) -> Replay:
    """Check past handoffs against the contract, newest first. `limit` bounds the list, but not the `total`.

    Observed handoffs are never stopped, so they are checked only if `observed` is set. Erased ones have no content to
    check. With `quick`, only the project's latest `QUICK_READ` handoffs are read.
    """
    result, decisions = Replay(), citations.load(project)
    rows = project.handoffs.filter(kind=contract.applies_to.kind).exclude(SEEN_TWICE)
    rows = (rows.filter(seq__lt=before) if before else rows).select_related("task").order_by("-seq")
    if quick:
        for unread in project.handoffs.order_by("-seq").values_list("seq", flat=True)[QUICK_READ : QUICK_READ + 1]:
            rows, result.total.read_all = rows.filter(seq__gt=unread), False
    deadline = time.monotonic() + MAX_SECONDS
    for read, handoff in enumerate(rows[: MAX_READ + 1].iterator(chunk_size=100)):
        if read and (read == MAX_READ or time.monotonic() > deadline):
            result.next, result.total.read_all = result.next or handoff.seq + 1, False
            break
        if not contract.applies_to.covers(handoff.doc.model_copy(update={"receiver": handoff.receiver})):
            continue
        if handoff.is_erased:
            result.total.erased_left_out += 1
            continue
        if handoff.observed and not observed:
            result.total.observed_left_out += 1
            result.observed_left_out += result.next is None
            continue
        standing = citations.standing(decisions, handoff.task_id, when=handoff.created_at)
        # The value behind a stored mask is gone, so nothing can be said about its schema.
        found = problems_with(handoff.doc, contract, standing)
        if problems := [problem for problem in found if not problem.message.endswith(IS_A_MASK)]:
            result.total.stopped += 1
            if len(result.stopped) < limit:
                result.stopped.append((handoff, problems))
            else:
                result.next = result.next or handoff.seq + 1
        result.total.checked += 1
        result.checked += result.next is None
    return result
