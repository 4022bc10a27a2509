"""A state machine gives, edits and takes back work, and compares the briefing with `Account` after each step."""

from itertools import count

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from decisions.briefings import gathering
from decisions.cards import questions
from decisions.intake import submission
from decisions.lifecycle import deadlines, withdrawal
from decisions.policy.saving import save_policy
from decisions.proposals import proposals
from decisions.reviews import verdicts
from decisions.reviews.direct_decisions import decide_now
from decisions.reviews.verdicts import VerdictInput
from decisions.signoffs import phases, signing
from decisions.tasks import constraints
from handoffs.actors import COMMAND_LINE, Actor
from handoffs.parsing.documents import document_from
from handoffs.phases import Phase
from handoffs.projects.management import change_settings
from tests.support.clients import member, texts
from tests.system.promises.account import Account, Sent
from tests.system.promises.machine import ANY, Machine, pick

POLICY = "rules: [{when: {kind: action}, then: review, approvals: 2}]"
AGENT = Actor("agent", "agent", speaks_for_any=True)
CLAIMS = ["Tests pass", "Prices are current"]
PHASES = [Phase(name, CLAIMS) for name in ("Design", "Build", "Review", "Ship")]
LIMITS = st.sampled_from(["Spend at most 500 EUR", "Swedish law governs", "Never email customers"])
CHECKS = st.dictionaries(st.sampled_from(CLAIMS), st.sampled_from(["failed", "passed"]), min_size=1)
WORK = st.fixed_dictionaries(
    {
        "constraints": st.lists(LIMITS, min_size=1, max_size=2, unique=True),
        "checks": CHECKS,
        "completed": st.sampled_from(["Read the offer", "Drafted the terms", "Priced the lot", "Called the bank"]),
    }
)


class Briefed(Machine):
    EXAMPLES, STEPS = 12, 12

    def __init__(self):
        super().__init__()
        self.people = [member(self.project, "admin", name).as_actor() for name in ("first", "second", "third")]
        save_policy(self.project, POLICY, by=self.people[0])
        phases.set_template(self.project, PHASES, by=self.people[0])
        change_settings(self.project, loop_repeats=0, loop_transfers=0, loop_unattended=0, by=COMMAND_LINE)
        self.account, self.numbers = Account(), count()

    @property
    def task(self):
        return self.project.tasks.get()

    def say(self, word):
        """Words that nobody has said before."""
        return f"{word} {next(self.numbers)}"

    def send(self, kind, work, *, to=None, ahead=False):
        self.let_pass(seconds=1)
        account, words = self.account, self.say("Do step")
        said = {
            **work,
            "kind": kind,
            "task_ref": "T",
            "from": account.owner,
            "to": to,
            "allowed_next_action": words,
            "checks": [{"claim": claim, "result": result} for claim, result in work["checks"].items()],
            "phase": PHASES[account.phase + ahead].name,
            "tool": "refund" if kind == "action" else None,
        }
        row, _ = submission.submit(self.project, document_from(said), by=AGENT)
        counts_in = {account.phase + ahead} | (set() if kind == "note" else {account.phase})
        account.sent.append(sent := Sent(row, kind, account.owner, words, phases=counts_in, **work))
        if kind in ("note", "delegation"):
            sent.state, sent.has_stood = "stands", True
        return sent

    def judge(self, card, verdict, person=None, **said):
        verdicts.give_verdict(card, VerdictInput(verdict, card.digest, **said), by=person or self.people[0])

    def approve(self, sent, person, edits):
        reason, edit = self.say("Yes to step"), {"allowed_next_action": self.say("Do less of step")} if edits else {}
        self.judge(sent.row.reviews.get(), "approve", person, reason=reason, edit=edit)
        if edits:
            sent.words, sent.approvals = edit["allowed_next_action"], {}
        sent.approvals[person.name] = reason
        if len(sent.approvals) == 1 + (sent.kind == "action"):
            sent.state, sent.has_stood = "stands", True

    def pending(self):
        return [each for each in self.account.sent if each.state == "pending"]

    def has_a_phase_ahead(self):
        return self.account.phase + 1 < len(PHASES)

    @initialize(work=WORK)
    def begin(self, work):
        self.transfer(work, "approve")

    @rule(work=WORK, verdict=st.sampled_from(["approve", "edit", "reject"]))
    def transfer(self, work, verdict):
        sent = self.send("transfer", work, to=self.say("agent"))
        if verdict == "reject":
            self.reject(sent)
        else:
            self.approve(sent, self.people[0], verdict == "edit")

    def reject(self, sent):
        self.account.rejections.append(reason := self.say("No to step"))
        self.judge(sent.row.reviews.get(), "reject", reason=reason)
        sent.state = "ended"

    @rule(work=WORK)
    def delegate(self, work):
        self.send("delegation", work, to="delegate")

    @rule(work=WORK, ahead=st.booleans())
    def write_a_note(self, work, ahead):
        self.send("note", work, ahead=ahead and self.has_a_phase_ahead())

    @rule(work=WORK, edits=st.lists(st.booleans(), min_size=1, max_size=3))
    def ask_to_act(self, work, edits):
        sent = self.send("action", work)
        for person, is_edit in zip(self.people, edits, strict=False):
            if sent.state == "pending":
                self.approve(sent, person, is_edit)

    @precondition(lambda self: self.pending())
    @rule(index=ANY, verdict=st.sampled_from(["approve", "edit", "reject"]))
    def judge_an_action(self, index, verdict):
        sent = pick(self.pending(), index)
        if verdict == "reject":
            self.reject(sent)
        else:
            person = next(person for person in self.people if person.name not in sent.approvals)
            self.approve(sent, person, verdict == "edit")

    def revocable(self):
        account = self.account
        return [*self.pending(), *account.standing("action", "delegation"), *account.standing("transfer")[-1:]]

    @precondition(lambda self: self.revocable())
    @rule(index=ANY)
    def revoke(self, index):
        sent, reason = pick(self.revocable(), index), self.say("Stop step")
        withdrawal.withdraw(sent.row, by=self.people[0], reason=reason)
        self.account.revoke(sent, reason)

    @rule(work=WORK, checks=CHECKS)
    def report_again_and_be_revoked(self, work, checks):
        self.write_a_note(work, False)
        self.transfer(work | {"checks": checks}, "approve")
        self.revoke(0)

    @rule()
    def let_unused_approvals_expire(self):
        self.let_pass(hours=25)
        deadlines.run_due()
        for sent in self.account.standing("action"):
            sent.state = "ended"

    @precondition(lambda self: self.account.constraints("transfer"))
    @rule(index=ANY, work=WORK, repeated_by=st.sampled_from(["delegation", "transfer", None]))
    def lift(self, index, work, repeated_by):
        text = pick(self.account.constraints("transfer"), index)
        constraints.lift(self.task, self.task.constraints.get(text=text, lifted_at=None).pk, by=self.people[0])
        self.account.lifted.add(text)
        if repeated_by == "transfer":
            self.transfer(work | {"constraints": [text]}, "approve")
        elif repeated_by:
            self.delegate(work | {"constraints": [text]})

    @rule(question=st.sampled_from(["Which term?", "Which currency?"]), decide=st.booleans())
    def ask_and_answer(self, question, decide):
        card, answer = questions.ask(self.task, question, by=AGENT)[0], self.say("Take option")
        self.judge(card, "answer", answer=answer, decide=decide)
        self.account.answers[question] = answer
        if decide:
            del self.account.answers[question]
            self.account.decisions[self.project.decisions.latest("number").ref] = f"{question} — {answer}"

    @precondition(lambda self: self.account.decisions)
    @rule(index=ANY, replaces=st.booleans())
    def replace_or_withdraw_a_decision(self, index, replaces):
        ref = pick(list(self.account.decisions), index)
        del self.account.decisions[ref]
        if replaces:
            proposal, _ = proposals.propose(self.project, text := self.say("Use plan"), replaces=ref, by=AGENT)
            self.account.decisions[decide_now(proposal, by=self.people[0]).ref] = text
        else:
            proposals.withdraw(proposals.get_decision(self.project, ref), by=self.people[0])

    @precondition(lambda self: self.has_a_phase_ahead())
    @rule(work=WORK, signs=st.booleans())
    def hand_over_for_the_next_phase(self, work, signs):
        account, held = self.account, self.send("transfer", work, to=self.say("agent"), ahead=True)
        self.the_sign_off_shows_the_work_of_its_phase()
        card, reason = self.task.reviews.get(kind="signoff", state="open"), self.say("About phase")
        self.judge(card, "approve" if signs else "reject", reason=reason)
        if signs:
            account.phase, account.sent_back, account.answers[card.pk] = account.phase + 1, [], reason
            self.approve(held, self.people[0], False)
        else:
            held.state = "ended"
            account.sent_back.append(reason)
        signing.request_signoff(self.task, summary=self.say("Try"), by=AGENT)

    @invariant()
    def the_briefing_holds_what_stands(self):
        task = self.task
        for agent in ("", "delegate") if self.account.standing("delegation") else ("",):
            briefing = gathering.for_task(task, agent=agent).as_json()
            briefing["checks"] = {check["text"]: check["result"] for check in briefing["checks"]}
            for name, expected in self.account.briefing(for_delegate=bool(agent)).items():
                found = sorted(texts(briefing[name])) if isinstance(expected, list) else briefing[name]
                assert found == expected, f"the briefing's {name}: {found}, not {expected}"

    @invariant()
    def the_sign_off_shows_the_work_of_its_phase(self):
        for card in self.project.reviews.filter(kind="signoff", state="open"):
            checks = {row["text"]: row["result"] for row in card.detail["checks"] if row["evidence"]}
            found, expected = {"checks": checks, "completed": sorted(card.detail["completed"])}, self.account.signoff()
            assert found == expected, f"the sign-off: {found}, not {expected}"
