"""Agents and an approver at work through the Python client, and their own account of what they were told."""

import hashlib
import itertools
import random
import threading
import uuid
from collections import Counter, defaultdict

from handrail_client import Handrail, InDoubt, Refused
from handrail_client.connection import request
from handrail_client.flows import drive

from handrail.api.batches import STEP

USES = 2  # of each standing approval
PRICE, BUDGET = 40, 100  # of one purchase, and of each account
POLICY = f"""
rules:
  - when: {{tool: buy, total: {{of: arguments.price, per: [arguments.account], within: 24h, over: {BUDGET}}}}}
    then: deny
  - when: {{tool: buy}}
    then: allow
  - when: {{kind: [action, transfer]}}
    then: review
"""
PARTS = ("single writes", "batches", "standing approvals", "bulk verdicts", "totals", "files", "operations")


class Load:
    def __init__(self, agent, approver, *, rivals):
        """`rivals` rounds in a row race for the same refund, the same budget and each other's standing approvals."""
        self.agent, self.approver = (Handrail("http://localhost", who.key, retry_for=120) for who in (agent, approver))
        self.reader = agent  # reads files back in this process, after the last server has stopped
        self.told = Counter()  # each acknowledged write, named as `breaches.stored` names it
        self.files = {}  # the SHA-256 of each acknowledged upload, by its id
        self.grants = defaultdict(list)  # by operation key: each attempt that the bank saw
        self.ruled_out = Counter()
        self.wrong_answers = []
        self.doing = threading.local()  # `part` is the one of PARTS that this thread is in
        self._rivals, self._rounds, self._done, self._lock = rivals, itertools.count(), Counter(), threading.Lock()

    def work(self, until):
        while not until():
            self.round(next(self._rounds))

    def round(self, n):
        task, shared = f"K-{n}", n // self._rivals
        self.doing.part = "single writes"
        self._single_writes(task, n)
        self.doing.part = "batches"
        self._batch(task, n)
        self.doing.part = "standing approvals"
        waiting = self._use_up_a_standing_approval(task, n, shared)
        self.doing.part = "bulk verdicts"
        self._judge_together(task, n, waiting)
        self.doing.part = "totals"
        self._spend_a_budget(task, n, shared)
        self.doing.part = "files"
        self._upload(task, n)
        self.doing.part = "operations"
        self._refund(task, shared)

    def _single_writes(self, task, n):
        transfer = self.agent.hand_off(task, sender="triage", to="billing", wait=False, **_work(n))
        self._tell("handoff", transfer.id)
        self._judge(transfer.review.raw, "approve")
        self._tell("owner", task, "billing")
        value = self.agent.remember("orders", "latest", n, agent="billing")
        self._tell("memory", value.version, n)
        proposal = self.agent.propose(f"Waive the fee on order {n}", task=task)
        self._judge(proposal.review.raw, "approve")
        self._tell("decision", proposal.ref, "approved")

    def _batch(self, task, n):
        """It takes the server two steps, so a kill can fall between their commits. One item is unreadable.

        Every other batch spreads over several tasks, which the server then takes through each stage together.
        """
        refs = [f"{task}-{line % 10}" for line in range(2 * STEP - 1)] if n % 2 else [task] * STEP
        notes = [
            {"task_ref": ref, "kind": "note", "summary": f"Read line {line} of order {n}"}
            for line, ref in enumerate(refs)
        ]
        results = self.agent.submit_batch([{"kind": "memo"}, *notes])
        self._expect([result.status for result in results], [400] + [201] * len(notes))
        for result in results[1:]:
            self._tell("handoff", result.handoff.id)
        for ref in set(refs) - {task}:
            self._tell("owner", ref, "agent")

    def _use_up_a_standing_approval(self, task, n, account):
        """Ask once more than it allows. Return the requests that wait for a person."""
        opening = self.agent.submit(_action(task, "open_account", account=account, order=n))
        self._tell("handoff", opening.id)
        terms = {"when": {"tool": "credit", "arguments": {"account": account}}, "uses": USES}
        standing = self._judge(opening.review.raw, "approve", standing=terms)["standing"]
        credits = [
            self.agent.submit(_action(task, "credit", account=account, invoice=f"{n}-{line}"))
            for line in range(USES + 1)
        ]
        self._tell("standing approval", standing["ref"], "used", USES)
        for credit in credits:
            self._tell("handoff", credit.id)
            if credit.standing:
                self._tell("covered", credit.id, credit.standing)
            if not credit.review:
                self._tell("status", credit.id, credit.status)
        return [credit for credit in credits if credit.review]

    def _judge_together(self, task, n, to_reject):
        """The first item names no card, so a retry must repeat a refusal as well as verdicts."""
        results = self.agent.submit_batch(_action(task, "ship", parcel=f"{n}-{line}") for line in range(2))
        to_approve = [result.handoff for result in results]
        for handoff in to_approve:
            self._tell("handoff", handoff.id)
        verdicts = [(each, "approve", "approved") for each in to_approve]
        verdicts += [(each, "reject", "rejected") for each in to_reject]
        items = [{"review": str(uuid.uuid4()), "digest": "0", "verdict": "approve"}] + [
            {"review": each.review.id, "digest": each.review.raw["digest"], "verdict": verdict, "reason": "Checked"}
            for each, verdict, _ in verdicts
        ]
        answer = drive(request(self.approver, "POST", "/verdicts", {"items": items}))
        self._expect([item["status"] for item in answer["items"]], [404] + [200] * len(verdicts))
        for handoff, verdict, status in verdicts:
            self._tell("verdict", handoff.review.id, verdict)
            self._tell("status", handoff.id, status)

    def _spend_a_budget(self, task, n, account):
        """Ask for more than the budget, alone and in a batch."""
        first, *others = (
            _action(task, "buy", account=account, price=PRICE, item=f"{n}-{line}")
            for line in range(BUDGET // PRICE + 1)
        )
        for purchase in [self.agent.submit(first), *(result.handoff for result in self.agent.submit_batch(others))]:
            self._tell("handoff", purchase.id)
            self._tell("status", purchase.id, purchase.status)

    def _upload(self, task, n):
        """The server stores a file in chunks, and every eighth file has more than one statement holds."""
        data = b"\0" + random.Random(n).randbytes(1_200_000 if n % 8 == 7 else 150_000)
        file = self.agent.upload(data, name=f"scan-{n}.bin")
        self.files[file.id] = hashlib.sha256(data).hexdigest()
        self._tell("file", file.id)
        scan = {"path": file.name, "file": file.ref}
        note = {"task_ref": task, "kind": "note", "from": "billing", "summary": f"Scanned order {n}"}
        self._tell("handoff", self.agent.submit(note | {"artifacts": [scan]}).id)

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

    def _judge(self, review, verdict, **fields):
        body = {"verdict": verdict, "digest": review["digest"], "reason": "Checked with the bank", **fields}
        settled = drive(request(self.approver, "POST", f"/reviews/{review['id']}/verdicts", body))
        self._tell("verdict", review["id"], verdict)
        return settled

    def _expect(self, statuses, expected):
        if statuses != expected:
            self.wrong_answers.append((self.doing.part, statuses))

    def _tell(self, *fact):
        with self._lock:
            self.told[fact] += 1


def _work(n):
    return {"allowed_next_action": f"Refund order {n}", "sources": ["ticket"]}


def _action(task, tool, **arguments):
    return {"task_ref": task, "from": "billing", "kind": "action", "tool": tool, "arguments": arguments}
