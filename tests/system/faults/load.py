"""Agents and an approver at work through the Python client, and their own account of what they were told."""

import itertools
import threading
from collections import Counter, defaultdict

from handrail_client import Handrail, InDoubt, Refused
from handrail_client.connection import request
from handrail_client.flows import drive

from decisions.audit.verify import Break, verify
from handrail.api.batches import STEP


class Load:
    def __init__(self, agent, approver, *, rivals):
        """So many rounds in a row ask for the same refund, and race for it."""
        self.agent, self.approver = (Handrail("http://localhost", who.key, retry_for=120) for who in (agent, approver))
        self.told = Counter()  # each acknowledged write, named as `stored` names it
        self.grants = defaultdict(list)  # by operation key: each attempt that the bank saw
        self.ruled_out = Counter()
        self._rivals, self._rounds, self._done, self._lock = rivals, itertools.count(), Counter(), threading.Lock()

    def work(self, until):
        while not until():
            self.round(next(self._rounds))

    def round(self, n):
        task = f"K-{n}"
        transfer = self.agent.hand_off(task, sender="triage", to="billing", wait=False, **_work(n))
        self._tell("handoff", transfer.id)
        self._judge(transfer.review.raw, "approve")
        self._tell("owner", task, "billing")
        self._tell("handoff", self.agent.note(task, f"Looked up order {n}", sender="billing").id)
        self._batch(task, n)
        value = self.agent.remember("orders", "latest", n, agent="billing")
        self._tell("memory", value.version, n)
        proposal = self.agent.propose(f"Waive the fee on order {n}", task=task)
        self._judge(proposal.review.raw, "approve")
        self._tell("decision", proposal.ref, "approved")
        self._refund(task, n // self._rivals)

    def _batch(self, task, n):
        """It takes the server two steps, so a kill can fall between their commits. One item is unreadable."""
        notes = [
            {"task_ref": task, "kind": "note", "summary": f"Read line {line} of order {n}"} for line in range(STEP)
        ]
        unreadable, *results = self.agent.submit_batch([{"kind": "memo"}, *notes])
        assert unreadable.status == 400
        for result in results:
            self._tell("handoff", result.handoff.id)

    def _refund(self, task, order):
        key = f"refund:{order}"
        asked = {"kind": "action", "tool": "refund", "arguments": {"order": order}, "operation_key": key}
        action = self.agent.submit({"task_ref": task, "from": "billing", **asked})
        with self._lock:
            self.told["handoff", action.id] = 1  # rivals are told of the same one
        try:
            self._judge(action.review.raw, "approve")
        except Refused as error:
            if error.code != "already_settled":
                raise
        doubt = self._try(action, key)
        with self._lock:
            self._done[key] += 1
            is_last = self._done[key] == self._rivals
        # Only with no rival under way can a person truly say that the bank has seen nothing.
        while is_last and not self.grants[key]:
            doubt = doubt or self._try(action, key)
            if doubt:
                self._judge(drive(request(self.approver, "GET", f"/reviews/{doubt.review_id}")), "did_not_happen")
                self.ruled_out[key] += 1
            doubt = self._try(action, key)

    def _try(self, action, key):
        try:
            operation = self.agent.start(action.id)
        except InDoubt as doubt:
            return doubt
        if operation.granted:
            self.grants[key].append(operation.attempt)
            assert self.agent.report(operation, f"receipt for {key}")
            self._tell("result", key, operation.attempt, f"receipt for {key}")
        return None

    def _judge(self, review, verdict):
        body = {"verdict": verdict, "digest": review["digest"], "reason": "Checked with the bank"}
        drive(request(self.approver, "POST", f"/reviews/{review['id']}/verdicts", body))
        self._tell("verdict", review["id"], verdict)

    def _tell(self, *fact):
        with self._lock:
            self.told[fact] += 1


def _work(n):
    return {"allowed_next_action": f"Refund order {n}", "sources": ["ticket"]}


def stored(project):
    facts = [("owner", task.ref, task.owner) for task in project.tasks.all()]
    facts += [("memory", row.version, row.value) for row in project.memory.all()]
    facts += [("decision", decision.ref, decision.status) for decision in project.decisions.all()]
    for review in project.reviews.prefetch_related("verdicts"):
        facts += [("verdict", str(review.pk), given.verdict) for given in review.verdicts.all()]
    for handoff in project.handoffs.all():
        facts.append(("handoff", str(handoff.pk)))
        reported = [attempt for attempt in handoff.attempts if "result" in attempt]
        facts += [("result", handoff.doc.operation_key, each["attempt"], each["result"]) for each in reported]
    return Counter(facts)


def breaches(load, project):
    """Every request has had its answer by now, so the database must hold exactly what was acknowledged."""
    kept = stored(project)
    found = {
        "lost": list(load.told - kept),
        "doubled": list(kept - load.told),
        # The second count also sees a grant whose reply was lost.
        "granted twice": [key for key, attempts in load.grants.items() if len(attempts) > 1]
        + [
            action.doc.operation_key
            for action in project.handoffs.filter(kind="action")
            if len(action.attempts) > 1 + load.ruled_out[action.doc.operation_key]
        ],
    }
    try:
        verify(project.pk)
    except Break as error:
        found["unverified"] = str(error)
    return {name: cases for name, cases in found.items() if cases}
