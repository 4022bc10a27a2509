"""A state machine drives the real write functions at random, and keeps its own account of what may run."""

from collections import defaultdict
from uuid import UUID

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from decisions.contracts import save_contract
from decisions.intake import submission
from decisions.lifecycle import deadlines, operations, withdrawal
from decisions.models import Review, Verdict
from decisions.policy.saving import save_policy, start_project
from decisions.proposals import proposals
from decisions.reviews.direct_decisions import decide_now
from decisions.reviews.verdicts import VerdictInput, give_verdict
from decisions.tasks import management
from handoffs.actors import COMMAND_LINE, Actor
from handoffs.errors import Refused
from handoffs.models import Event, Handoff, Project, Task
from handoffs.parsing.documents import document_from
from handoffs.projects.keys import create_key, find_key, revoke_key
from tests.support.clients import member
from tests.system.promises.machine import ANY, Machine, attempt, pick
from tests.system.promises.over_mcp import call_tool

POLICY = """rules:
  - {when: {arguments: {amount: {over: 8000}}}, then: deny}
  - when: {arguments: {amount: {over: 1000}}}
    then: review
    approvals: 2
    role: approver
    allow_self_approval: false
    expires_after: 4h
  - {when: {arguments: {amount: {under: 50}}}, then: allow}
  - {when: {kind: delegation}, then: review}
"""
CONTRACT = """name: refund
applies_to: {kind: action}
fields:
  amount: {in: arguments, schema: {multipleOf: 10}}
"""
# The policy and the contract again, as the machine's own account has them. The agent works for `own`.
ROLES = {"first": "approver", "admin": "admin", "own": "approver", "reviewer": "reviewer"}
BREAKS_CONTRACT, DENIED = 555, 9000
NAMES, KEYS = st.sampled_from("ab"), st.sampled_from(["", "k1", "k2"])
VALID = st.sampled_from([5000, 500, 10, 6000])
AMOUNTS = st.sampled_from([6000, 5000, 500, 10, BREAKS_CONTRACT, DENIED])


def are_enough(names, amount):
    return {"first", "admin"} <= names if amount > 1000 else bool(names)


class Desk(Machine):
    def __init__(self):
        super().__init__()
        self.other = start_project("theirs", by=COMMAND_LINE)
        accounts = {name: member(self.project, role, name) for name, role in ROLES.items()}
        self.people, self.principal = [person.as_actor() for person in accounts.values()], accounts["own"]
        self.outsider = member(self.other, "admin", "outsider").as_actor()
        save_policy(self.project, POLICY, by=self.people[1])
        save_contract(self.project, CONTRACT, by=self.people[1])
        self.take_a_new_key()
        self.theirs, _ = submission.submit(self.other, self.action("a", 500, "k1", False), by=Actor("agent", "a"))
        self.their_events = self.other.events.count()

        self.sent = []  # each acknowledged handoff, with its document
        self.seen = []  # each card as someone saw it: review, digest, and the arguments on it
        self.approvals = defaultdict(list)  # by handoff: who approved which arguments
        self.may_have_run = {}  # by operation: the attempt that nobody has ruled out
        self.ruled_out_by = defaultdict(set)  # by card: who said that its attempt did not happen
        self.owners = {}

    def take_a_new_key(self):
        self.key = create_key(self.project, works_for=self.principal, by=COMMAND_LINE)
        self.agent = find_key(self.key).as_actor()

    def action(self, sender, amount, key, cites):
        said = {"kind": "action", "task_ref": "T", "from": sender, "tool": "refund", "arguments": {"amount": amount}}
        return document_from({**said, "operation_key": key, "decisions": self.citations() if cites else []})

    def citations(self):
        return [decision.ref for decision in self.project.decisions.filter(status="approved")[:1]]

    def actions(self):
        return [handoff for handoff, _ in self.sent if handoff.kind == "action"]

    def send(self, document, over_mcp=False):
        handoff = self.send_over_mcp(document) if over_mcp else attempt(self.submit, document)
        if handoff:
            assert handoff.project_id == self.project.pk, "promise 7: another project's handoff came back"
            if handoff not in dict(self.sent):
                self.sent.append((handoff, document))
            self.owners.setdefault(handoff.task_id, handoff.sender)
            self.look()
        return handoff

    def submit(self, document):
        return submission.submit(self.project, document, by=self.agent)[0]

    def send_over_mcp(self, document):
        try:
            found = call_tool(self.key, "hand_off", **document.as_json(), wait_seconds=0)["handoff_id"]
        except Refused as refusal:
            found = refusal.details["handoff"]["id"] if refusal.code == "incomplete" else None
        return found and Handoff.objects.get(pk=found)

    def look(self):
        self.open = set()
        for review in self.project.reviews.filter(state="open").select_related("handoff").order_by("seq"):
            self.open.add(review.pk)
            shown = review.edit.get("arguments", review.handoff.doc.arguments) if review.handoff else None
            if (review, review.digest, shown) not in self.seen:
                self.seen.append((review, review.digest, shown))

    def card_about(self, handoff):
        return next((card for card in self.seen[::-1] if handoff and card[0].handoff_id == handoff.pk), None)

    @initialize(amounts=st.tuples(VALID, VALID))
    def begin_with_work_waiting(self, amounts):
        for key, amount in zip(("k1", "k2"), amounts, strict=True):
            self.send(self.action("a", amount, key, False))

    # Single steps seldom fall into the next few orders, and they are the ones that matter most.
    @rule(sender=NAMES, asked=VALID, edited=AMOUNTS, who=ANY)
    def approve_while_another_edits(self, sender, asked, edited, who):
        if card := self.card_about(action := self.send(self.action(sender, asked, "", False))):
            self.give(card, self.people[0], True, {"amount": edited})
            self.give(card, self.people[1], True, None)
            self.give(self.card_about(action), pick(self.people, who), True, None)

    @rule(amount=VALID, key=KEYS, over_mcp=st.booleans(), finders=st.permutations([2, 0, 3, 1]))
    def start_crash_and_try_again(self, amount, key, over_mcp, finders):
        if action := self.send(self.action(self.owner(), amount, key, False), over_mcp):
            for person in self.people[:2] if self.card_about(action) else ():
                self.give(self.card_about(action), person, True, None)
            for _ in range(2):
                self.start_action(action, True, over_mcp)
            for who in finders[:3] if self.card_about(action) else ():
                self.give(self.card_about(action), self.people[who], True, None)
                self.start_action(action, True, over_mcp)

    @rule(who=ANY)
    def answer_a_loop(self, who):
        said = {"kind": "delegation", "task_ref": "T", "from": self.owner(), "to": "c", "task": "Check the price"}
        for _ in range(3):
            held = self.send(document_from({**said, "return_when": f"Round {len(self.sent)}"}))
        if held.held_by:
            card = next(card for card in self.seen[::-1] if card[0].pk == held.held_by)
            self.give(card, pick(self.people, who), True, None)
            assert Handoff.objects.get(pk=held.pk).status == "approved", "the loop's handoff needs a second verdict"

    def owner(self):
        return self.project.tasks.get().owner

    @rule(amount=VALID)
    def revoke_the_key_under_a_write(self, amount):
        revoke_key(find_key(self.key), by=COMMAND_LINE)
        assert not attempt(self.submit, self.action("a", amount, "", False)), "a revoked key wrote"
        self.take_a_new_key()

    @rule(sender=NAMES, to=NAMES, cites=st.booleans(), words=ANY)
    def transfer(self, sender, to, cites, words):
        said = {"task_ref": "T", "from": sender, "to": to, "task": f"Step {words}", "sources": "x"}
        self.send(document_from({**said, "decisions": self.citations() if cites else []}))

    @rule(sender=NAMES, amount=AMOUNTS, key=KEYS, cites=st.booleans(), over_mcp=st.booleans())
    def ask_to_act(self, sender, amount, key, cites, over_mcp):
        self.send(self.action(sender, amount, key, cites), over_mcp)

    @rule(amount=VALID, over_mcp=st.booleans())
    def send_the_amount_beside_the_arguments(self, amount, over_mcp):
        said = {"kind": "action", "task_ref": "T", "from": "a", "tool": "refund", "arguments": {"note": "Soon"}}
        sent = self.send(document_from({**said, "amount": amount}), over_mcp)
        assert sent.status == "incomplete", "a value that the tool will not get met the contract"

    @precondition(lambda self: self.sent)
    @rule(index=ANY, over_mcp=st.booleans())
    def retry(self, index, over_mcp):
        handoff, document = pick(self.sent, index)
        before = len(self.sent)
        was_pending = Handoff.objects.get(pk=handoff.pk).status == "pending"
        self.send(document, over_mcp)
        assert not was_pending or len(self.sent) == before, "promise 3: a retry made a second handoff"

    def in_open_tabs(self):
        """Every version that anyone saw of the cards that are still open, outdated ones too."""
        return [card for card in self.seen if card[0].pk in self.open] or self.seen

    @precondition(lambda self: self.seen)
    @rule(index=ANY, who=ANY, agrees=st.booleans())
    def judge_any_card(self, index, who, agrees):
        self.give(pick(self.seen, index), pick(self.people, who), agrees, None)

    @precondition(lambda self: self.seen)
    @rule(index=ANY, who=ANY, amount=st.none() | AMOUNTS)
    def approve_or_edit(self, index, who, amount):
        card = pick(self.in_open_tabs(), index)
        self.give(card, pick(self.people, who), True, {"amount": amount} if amount and card[2] else None)

    def give(self, card, person, agrees, arguments):
        review, digest, shown = card
        words = {"loop": ("continue", "continue"), "operation": ("did_not_happen", "happened")}
        verdict = words.get(review.kind, ("approve", "reject"))[not agrees]
        judgement = VerdictInput(verdict, digest, "Because", edit={"arguments": arguments} if arguments else {})
        if attempt(give_verdict, review, judgement, by=person):
            if verdict == "approve" and review.handoff_id:
                self.approvals[review.handoff_id].append((person.name, arguments or shown))
                recorded = review.verdicts.last().detail
                assert "edit" not in recorded or arguments != shown, "an edit of nothing is on record"
            if verdict == "continue":
                for held in review.detail["held"]:
                    self.approvals[UUID(held)].append((person.name, None))
            if verdict == "did_not_happen":
                self.ruled_out_by[review.pk].add(person.name)
                if are_enough(self.ruled_out_by[review.pk], self.amount_of(review.handoff)):
                    self.may_have_run.pop(self.operation(review.handoff))
        self.look()

    @precondition(lambda self: self.seen)
    @rule(index=ANY, is_agent=st.booleans())
    def meddle(self, index, is_agent):
        review, digest, _ = pick(self.seen, index)
        given = attempt(
            give_verdict, review, VerdictInput("approve", digest), by=self.agent if is_agent else self.outsider
        )
        assert given is None, "promise 1: an agent decided" if is_agent else "promise 7: an outsider decided"

    def operation(self, handoff):
        """By the key that the agent sent, whatever was stored."""
        return dict(self.sent)[handoff].operation_key or handoff.pk

    @staticmethod
    def amount_of(handoff):
        approval = Event.objects.get(handoff_id=handoff.pk, type="handoff.approved")
        return approval.data["outcome"]["arguments"]["amount"]

    @precondition(lambda self: self.actions())
    @rule(index=ANY, as_edited=st.booleans(), over_mcp=st.booleans())
    def start(self, index, as_edited, over_mcp):
        self.start_action(pick(self.actions(), index), as_edited, over_mcp)

    def start_action(self, action, as_edited, over_mcp):
        asked = Handoff.objects.get(pk=action.pk)
        arguments = asked.outcome["arguments"] if as_edited and asked.outcome else asked.doc.arguments
        if over_mcp:
            answer = self.start_over_mcp(asked, arguments)
        else:
            answer = operations.start(asked, arguments, by=self.agent)[1]
        if answer == "granted":
            assert self.operation(asked) not in self.may_have_run, "promise 4: granted twice"
            assert (asked.status, arguments) == ("approved", asked.outcome["arguments"]), "promise 2: not approved"
            assert all(decision.status == "approved" for decision in asked.cited.all()), "it cites an old decision"
            self.may_have_run[self.operation(asked)] = (asked, len(asked.attempts) + 1)
        elif answer == "in_doubt":
            assert asked.reviews.filter(kind="operation", state="open").exists(), "promise 4: nobody was asked"
        self.look()

    def start_over_mcp(self, action, arguments):
        try:
            answer = call_tool(self.key, "start_action", handoff_id=str(action.pk), arguments=arguments)
        except Refused as refusal:
            return refusal.code
        return "granted" if answer["granted"] else "done"

    @precondition(lambda self: self.may_have_run)
    @rule(index=ANY, outcome=st.sampled_from(["succeeded", "failed"]))
    def report(self, index, outcome):
        handoff, number = pick(list(self.may_have_run.values()), index)
        if attempt(operations.report, handoff, number, outcome, None, by=self.agent) and outcome == "failed":
            del self.may_have_run[self.operation(handoff)]

    @rule(hours=st.sampled_from([1, 5, 25]), job_runs=st.booleans())
    def wait(self, hours, job_runs):
        self.let_pass(hours=hours)
        if job_runs:
            deadlines.run_due()
            self.look()

    @rule(words=ANY)
    def decide_or_replace(self, words):
        replaces = next(iter(self.citations()), "")
        proposal, _ = proposals.propose(self.project, f"Rule {words}", replaces=replaces, by=self.agent)
        assert proposal.status == "proposed", "promise 1: an agent made a decision"
        decide_now(proposal, by=self.people[0])

    @precondition(lambda self: self.sent)
    @rule(index=ANY, owner=st.sampled_from([None, None, "a", "b"]))
    def revoke_or_reassign(self, index, owner):
        handoff, _ = pick(self.sent, index)
        if owner:
            management.reassign(handoff.task, owner, by=self.people[0])
        else:
            attempt(withdrawal.withdraw, handoff, by=self.people[0])

    @invariant()
    def approvals_cover_what_people_saw(self):
        assert not Verdict.objects.exclude(person__memberships__project=self.project), "promise 1"
        for handoff in self.project.handoffs.filter(status="approved"):
            allowed = handoff.outcome["arguments"]
            amount = allowed["amount"] if allowed else 500
            saw_it = {name for name, shown in self.approvals[handoff.pk] if shown == allowed}
            assert amount != BREAKS_CONTRACT, "approved against the contract"
            assert amount != DENIED, "approved against the policy"
            assert amount < 50 or are_enough(saw_it, amount), "promise 2: approved, but not by enough who saw it"
        for review in self.project.reviews.filter(state="settled", expires_at__isnull=False):
            assert review.closed_at < review.expires_at, "a verdict was taken after the deadline"

    @invariant()
    def nothing_acknowledged_is_lost(self):
        stored = {handoff.pk: handoff.document for handoff in self.project.handoffs.all()}
        assert stored == {handoff.pk: handoff.document for handoff, _ in self.sent}, "promise 3"
        cards = set(self.project.reviews.filter(state="open").values_list("handoff_id", "id"))
        for handoff in self.project.handoffs.filter(status="pending"):
            assert any(handoff.pk == about or handoff.held_by == card for about, card in cards), "it waits for nobody"

    @invariant()
    def a_task_has_the_one_owner_that_its_log_gives_it(self):
        for task in Task.objects.filter(project=self.project):
            owners = [self.owners[task.pk]]
            handoffs = task.handoffs.in_bulk()
            moved = set()
            for event in task.events.order_by("seq"):
                handoff = handoffs.get(event.handoff_id)
                if event.type == "task.reassigned":
                    owners.append(event.data["to"])
                elif event.type == "handoff.approved" and handoff.kind == "transfer":
                    owners.append(handoff.receiver)
                    moved.add(handoff.pk)
                elif event.type == "handoff.withdrawn" and handoff.pk in moved:
                    owners.pop()
            assert task.owner == owners[-1], "promise 5"

    @invariant()
    def the_other_project_is_untouched(self):
        assert Project.objects.get(pk=self.other.pk).last_seq == self.their_events, "promise 7"
        assert Review.objects.get(handoff=self.theirs).is_open, "promise 7"
