"""Turning to people about a task: proposals, questions and sign-offs; and opening and finishing it."""

from collections.abc import Sequence

from handrail_client.connection import Connection, poll, request, segment
from handrail_client.errors import Rejected, StillPending, refusal_of
from handrail_client.flows import Flow
from handrail_client.records import Decision, Json, Review


def open_task(
    self: Connection, task: str = "", *, goal: str = "", plan: Sequence[str] = (), acceptance: Sequence[str] = ()
) -> Flow[Json]:
    """Create a task, or fill in what is still empty in one that exists."""
    body = {"ref": task, "goal": goal, "plan": plan, "acceptance": acceptance}
    return dict((yield from request(self, "POST", "/tasks", body)))


def get_task(self: Connection, task: str) -> Flow[Json]:
    """Has `owner`, `state`, `phase`, `constraints`, `loop`, `hold`, `pruned_at` and `erased_at`."""
    return dict((yield from request(self, "GET", f"/tasks/{segment(task)}")))


def finish(self: Connection, task: str, summary: str = "") -> Flow[Json]:
    """Mark the task done. It is refused while anything waits or a phase is left."""
    return dict((yield from request(self, "POST", f"/tasks/{segment(task)}/finish", {"summary": summary})))


def propose(
    self: Connection,
    text: str,
    *,
    task: str = "",
    rule: bool | None = None,
    options: Sequence[str] = (),
    resolver: str = "",
    replaces: str = "",
    wait: bool = False,
    timeout: float | None = None,
) -> Flow[Decision]:
    """Make a proposal. With `wait`, return once an approver has made it a decision."""
    body = dict(text=text, task_ref=task, rule=rule, options=options, resolver=resolver, replaces=replaces)  # noqa: C408
    decision = Decision.read((yield from request(self, "POST", "/decisions", body)))
    if not wait:
        return decision
    yield from wait_for_review(self, decision.review, timeout=timeout)
    return (yield from get_decision(self, decision.ref))


def get_decision(self: Connection, ref: str) -> Flow[Decision]:
    """A proposal or decision as it is now."""
    return Decision.read((yield from request(self, "GET", f"/decisions/{segment(ref)}")))


def ask(
    self: Connection,
    task: str,
    question: str,
    *,
    options: Sequence[str] = (),
    agent: str = "",
    wait: bool = True,
    timeout: float | None = None,
) -> Flow[Review]:
    """Ask a person about a task that exists, and wait. The review has the `answer`."""
    body = {"question": question, "options": options, "agent": agent or self.agent}
    review = Review.read((yield from request(self, "POST", f"/tasks/{segment(task)}/questions", body)))
    return (yield from wait_for_review(self, review, timeout=timeout)) if wait else review


def request_signoff(
    self: Connection, task: str, *, phase: str = "", summary: str = "", wait: bool = True, timeout: float | None = None
) -> Flow[Review]:
    """Ask for the sign-off of a phase, by default the current one, and wait until it is given."""
    body = {"phase": phase, "summary": summary}
    review = Review.read((yield from request(self, "POST", f"/tasks/{segment(task)}/signoffs", body)))
    return (yield from wait_for_review(self, review, timeout=timeout)) if wait else review


def wait_for_review(self: Connection, review: Review | str, *, timeout: float | None = None) -> Flow[Review]:
    """Wait until a person has settled it. A rejection, or any other end, raises a `NotApproved`."""
    path = f"/reviews/{segment(review if isinstance(review, str) else review.id)}"
    found = Review.read((yield from poll(self, path, lambda answer: answer["state"] == "open", timeout)))
    if found.state == "open":
        raise StillPending(found)
    if found.state != "settled":
        raise refusal_of(found, found.state)
    if found.verdict == "reject":
        raise Rejected(found)
    return found
