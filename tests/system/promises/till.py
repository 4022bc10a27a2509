"""A state machine for many verdicts at once, standing approvals, totals and pauses.

Its account reads nothing from the database. It predicts every request's state, so allowing too little fails too.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from decisions.audit.verify import verify
from decisions.intake import submission
from decisions.lifecycle import deadlines, operations, withdrawal
from decisions.pauses import setting
from decisions.policy.saving import save_policy
from decisions.reviews.many_verdicts import Item, give_verdicts
from decisions.reviews.verdicts import VerdictInput, give_verdict
from decisions.standing import granting
from handoffs import clock
from handoffs.actors import Actor
from handoffs.errors import Refused
from handoffs.models import Role
from handoffs.parsing.documents import document_from
from handoffs.projects.management import give_role
from tests.support.clients import member
from tests.system.promises.machine import ANY, Machine, attempt, pick

POLICY = """rules:
  - {when: {arguments: {amount: {over: 8000}}}, then: deny}
  - {when: {arguments: {amount: {over: 170}}}, then: review, approvals: 2}
  - when: {tool: refund, total: {of: arguments.amount, per: [arguments.order], within: 2h, over: 200}}
    then: review
  - {when: {arguments: {amount: {under: 100}}}, then: allow}
"""
AGENT = Actor("agent", "harness", speaks_for_any=True)
SENDERS, ORDERS = st.sampled_from("ab"), st.sampled_from(["A-1", "A-2", "A-3"])
AMOUNTS = st.sampled_from([120, 90, 30, 140, 180, 5000, 9000])
SCOPES = st.sampled_from([{}, {"agent": "a"}, {"tool": "refund"}, {"tool": "mail"}, {"task": "b"}])
AROUND_A_STANDING_APPROVAL = [("a", 160, "USD"), ("a", 140, "usd"), ("b", 140, "USD"), ("a", 180, "USD")]
PEOPLE = st.sampled_from(["first", "second"])


@dataclass(eq=False)
class Refund:
    sender: str  # which is also its task's ref
    order: str
    amount: int
    currency: str
    row: object = None
    state: str = "held"  # or "card", "approved" or "ended"
    approved_at: datetime | None = None
    approvers: set[str] = field(default_factory=set)
    is_started: bool = False


@dataclass(eq=False)
class Standing:
    maker: str
    at_most: int
    uses_left: int
    task: str | None
    ends_at: datetime
    row: object


class Till(Machine):
    EXAMPLES, STEPS = 8, 14

    def __init__(self):
        super().__init__()
        self.let_pass(seconds=1)  # which also stops the clock
        self.admin = member(self.project, "admin", "admin").as_actor()
        self.people = {name: member(self.project, "reviewer", name) for name in ("first", "second")}
        self.may_review = set(self.people)
        save_policy(self.project, POLICY, by=self.admin)
        self.refunds, self.standing, self.pauses = [], [], {}

    # The account.

    def total_with(self, refund):
        since = clock.now() - timedelta(hours=2)
        others = [each for each in self.refunds if each.order == refund.order and each is not refund]
        counted = [each for each in others if each.state != "ended" and (each.approved_at or clock.now()) > since]
        return refund.amount + sum(each.amount for each in counted)

    def is_paused(self, refund):
        facts = {"agent": refund.sender, "tool": "refund", "task": refund.sender}
        return any(scope.items() <= facts.items() for scope in self.pauses.values())

    def covering(self, refund):
        for each in self.standing:
            is_active = each.uses_left and each.ends_at > clock.now() and each.maker in self.may_review
            matches = refund.amount <= each.at_most and refund.currency == "USD" and each.task in (None, refund.sender)
            if is_active and matches:
                return each
        return None

    def judge(self, refund):
        is_within_limits = refund.amount <= 170 and self.total_with(refund) <= 200
        standing = self.covering(refund) if is_within_limits and refund.amount >= 100 else None
        if refund.amount > 8000:
            refund.state = "ended"
        elif not (standing or (is_within_limits and refund.amount < 100)):
            refund.state = "card"
        elif not self.is_paused(refund):
            refund.state, refund.approved_at = "approved", clock.now()
            if standing:
                standing.uses_left -= 1

    def takes(self, refund, name, verdict):
        """Apply a verdict on a current digest, and return whether it should be accepted."""
        if refund.state != "card" or name not in self.may_review:
            return False
        if verdict == "reject":
            refund.state = "ended"
            return True
        if self.is_paused(refund) or name in refund.approvers:
            return False
        refund.approvers.add(name)
        if len(refund.approvers) == (2 if refund.amount > 170 else 1):
            refund.state, refund.approved_at = "approved", clock.now()
        return True

    def in_state(self, state):
        return [each for each in self.refunds if each.state == state]

    # The moves.

    @initialize()
    def begin_with_a_card(self):
        self.ask("a", "A-0", 120, "USD")

    @rule(sender=SENDERS, order=ORDERS, amount=AMOUNTS, currency=st.sampled_from(["USD", "USD", "usd"]))
    def ask_once(self, sender, order, amount, currency):
        self.ask(sender, order, amount, currency)

    def ask(self, sender, order, amount, currency):
        refund = Refund(sender, order, amount, currency)
        arguments = {"order": order, "amount": amount, "currency": currency, "line": len(self.refunds)}
        said = {"kind": "action", "task_ref": sender, "from": sender, "tool": "refund", "arguments": arguments}
        refund.row, _ = submission.submit(self.project, document_from(said), by=AGENT)
        self.refunds.append(refund)
        self.judge(refund)
        return refund

    @rule(sender=SENDERS, order=ORDERS)
    def split_a_refund(self, sender, order):
        for _ in range(3):
            self.ask(sender, order, 90, "USD")

    @rule(
        name=PEOPLE,
        choices=st.lists(st.tuples(ANY, st.sampled_from(["approve", "reject"]), st.booleans()), min_size=1, max_size=4),
    )
    def decide_many(self, name, choices):
        with_cards = [each for each in self.refunds if each.row.reviews.exists()]
        items, expected, named = [], [], set()
        for index, verdict, is_stale in choices:
            refund = pick(with_cards, index)
            card = refund.row.reviews.get()
            items.append(Item(card.pk, VerdictInput(verdict, "0" * 64 if is_stale else card.digest, "Because")))
            expected.append(refund not in named and not is_stale and self.takes(refund, name, verdict))
            named.add(refund)
        results = attempt(give_verdicts, self.project, items, by=self.people[name].as_actor())
        taken = [not isinstance(each, Refused) for each in results] if results else [False] * len(items)
        assert taken == expected, "an item was not judged by itself"
        assert attempt(give_verdicts, self.project, items, by=AGENT) is None, "promise 1: an agent decided"

    @rule(
        name=PEOPLE,
        at_most=st.sampled_from([150, 9999]),
        uses=st.sampled_from([1, 2, 9]),
        for_task=st.booleans(),
        later=st.permutations(AROUND_A_STANDING_APPROVAL),
    )
    def stop_asking(self, name, at_most, uses, for_task, later):
        refund = self.ask("a", self.new_order(), 160, "usd")
        self.each_request_is_where_the_account_has_it()
        card = refund.row.reviews.get()
        when = {"tool": "refund", "arguments": {"amount": {"at_most": at_most}, "currency": "USD"}}
        given = VerdictInput(
            "approve", card.digest, standing={"when": when, "for": "1h", "uses": uses, "task": for_task}
        )
        is_taken = bool(attempt(give_verdict, card, given, by=self.people[name].as_actor()))
        assert is_taken == self.takes(refund, name, "approve"), "a standing approval was given wrongly"
        if is_taken:
            row, ends_at = self.project.standing_approvals.get(review=card), clock.now() + timedelta(hours=1)
            self.standing.append(Standing(name, at_most, uses, "a" if for_task else None, ends_at, row))
        for sender, amount, currency in later:
            self.ask(sender, self.new_order(), amount, currency)

    def new_order(self):
        return f"B-{len(self.refunds)}"

    @precondition(lambda self: self.standing)
    @rule(index=ANY)
    def revoke_standing_approval(self, index):
        standing = pick(self.standing, index)
        granting.revoke(standing.row, by=self.admin)
        standing.uses_left = 0

    @rule(name=PEOPLE)
    def change_role(self, name):
        self.may_review ^= {name}
        give_role(
            self.project, self.people[name], Role.REVIEWER if name in self.may_review else Role.VIEWER, by=self.admin
        )

    @rule(scope=SCOPES)
    def pause(self, scope):
        assert attempt(setting.set_pause, self.project, by=AGENT, **scope) is None, "promise 1: an agent paused"
        pause, _ = setting.set_pause(self.project, by=self.admin, **scope)
        self.pauses[pause.id] = scope

    @rule(scope=SCOPES, name=PEOPLE)
    def work_through_a_pause(self, scope, name):
        for amount in (30, 120):
            self.ask("a", self.new_order(), amount, "usd")
        self.pause(scope)
        self.decide_many(name, [(0, "approve", False)])
        if self.in_state("approved"):
            self.start(0)
        self.split_a_refund("b", self.new_order())
        self.each_request_is_where_the_account_has_it()
        self.lift(0)

    @precondition(lambda self: self.pauses)
    @rule(index=ANY)
    def lift(self, index):
        pause_id = pick(list(self.pauses), index)
        assert attempt(setting.lift_pause, self.project, pause_id, by=AGENT) is None, "promise 1: an agent lifted"
        setting.lift_pause(self.project, pause_id, by=self.admin)
        del self.pauses[pause_id]
        for refund in self.in_state("held"):
            if not self.is_paused(refund):
                self.judge(refund)

    @precondition(lambda self: self.in_state("approved"))
    @rule(index=ANY)
    def start(self, index):
        refund = pick(self.in_state("approved"), index)
        if not refund.is_started:
            answer = operations.start(refund.row, refund.row.doc.arguments, by=AGENT)[1]
            refund.is_started = answer == "granted"
            assert getattr(answer, "code", answer) == ("paused" if self.is_paused(refund) else "granted"), "a start"
            if refund.is_started:
                operations.report(refund.row, 1, "succeeded", None, by=AGENT)

    @rule(index=ANY)
    def withdraw(self, index):
        refund = pick(self.refunds, index)
        if refund.state != "ended" and not refund.is_started:
            withdrawal.withdraw(refund.row, by=self.admin)
            refund.state = "ended"

    @rule(minutes=st.sampled_from([35, 61]), job_runs=st.booleans())
    def wait(self, minutes, job_runs):
        self.let_pass(minutes=minutes)
        if job_runs:
            deadlines.run_due()

    @rule()
    def audit(self):
        verify(self.project.pk)

    @invariant()
    def each_request_is_where_the_account_has_it(self):
        cards = set(self.project.reviews.filter(state="open").values_list("handoff_id", flat=True))
        stored = dict(self.project.handoffs.values_list("pk", "status"))
        for refund in self.refunds:
            waiting = "card" if refund.row.pk in cards else "held"
            state = {"pending": waiting, "approved": "approved"}.get(stored[refund.row.pk], "ended")
            assert state == refund.state, f"it is {state}, and should be {refund.state}: {refund}"
