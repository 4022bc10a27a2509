"""Demo stories that need a person: a large refund, an e-mail in doubt, a question, and a phase to sign off."""

from decisions.cards import questions
from decisions.lifecycle import operations
from decisions.lifecycle.deadlines import catch_up
from decisions.policy.saving import save_policy
from decisions.signoffs import phases, signing
from decisions.tasks.creation import create_task
from handoffs.phases import Phase
from handrail.demo.stage import DAY, HOUR, PEOPLE, Stage, agent

POLICY = """\
# The first rule that matches decides. With no match, transfers and actions
# need one reviewer, and delegations and returns are allowed.
rules:
  - when: {tool: "delete_*"}
    then: deny
    reason: Agents never delete records.
  - name: large refunds
    when: {tool: refund, arguments: {amount: {over: 1000}}}
    then: review
    approvals: 2
    role: approver
    escalate_after: 1d
    expires_after: 30d
  - name: small refunds
    when: {tool: refund, arguments: {amount: {under: 50}}}
    then: allow
"""
PHASES = [
    Phase("Research", ["Three quotes are compared"]),
    Phase("Drafting", ["Prices match the chosen quote", "The notice period is stated"]),
    Phase("Legal check", ["No clause departs from our standard terms"], [PEOPLE["approver"]], approvals=2),
]
DRAFT = "# Security services\n\n1. Two patrols a night, at €3,900 a month.\n2. It ends on {} days' notice.\n"


def policy(stage: Stage) -> None:
    with stage.minutes_ago(19 * DAY):
        save_policy(stage.project, POLICY, by=stage.people["admin"])


def refund(stage: Stage) -> None:
    asked = stage.send(
        9,
        "SUP-11",
        "payer",
        kind="action",
        goal="Settle the disputed November invoice",
        allowed_next_action="Refund €1,200 of double-billed freight",
        reason="Shipment 88213 is on both invoice 20417 and invoice 20431.",
        tool="refund",
        operation_key="refund:invoice-20431",
        arguments={"invoice": 20431, "amount": 1200, "currency": "EUR", "payee": "Example Freight AB"},
        checks=[{"claim": "Both invoices were paid", "result": "passed", "source": "ledger"}],
    )
    stage.settle(4, "approver", asked, "approve", reason="I found both payments in the ledger.")


def signature_request(stage: Stage) -> None:
    arguments = {"to": "contracts@example.com", "document": "price-schedule.pdf"}
    asked = stage.send(
        30,
        "SUP-6",
        "mailer",
        kind="action",
        goal="Get the price schedule signed",
        allowed_next_action="Send the signature request",
        tool="send_for_signature",
        arguments=arguments,
    )
    stage.settle(28, "admin", asked, "approve")
    with stage.minutes_ago(27):
        operations.start(asked, arguments, by=agent("mailer"))
    with stage.minutes_ago(17):
        catch_up(stage.project.pk)


def security_contract(stage: Stage) -> None:
    ref, start = "SUP-5", DAY + 2 * HOUR
    with stage.minutes_ago(start):
        task, _ = create_task(stage.project, ref=ref, goal="Contract night patrols", by=stage.people["admin"])
        phases.set_phases(task, PHASES, by=stage.people["admin"])
    held = stage.send(
        start - 40,
        ref,
        "buyer",
        "writer",
        phase="Drafting",
        allowed_next_action="Draft the agreement with the second bidder",
        verified="Three quotes are compared",
    )
    stage.settle(start - HOUR, "approver", task.reviews.get(state="open"), "approve")
    stage.settle(start - HOUR - 2, "reviewer", held, "approve")
    for when, days, verified in ((3 * HOUR, "[tbd]", PHASES[1].acceptance[:1]), (13, "60", PHASES[1].acceptance)):
        draft = {"path": "drafts/patrols.md", "content": DRAFT.format(days)}
        stage.send(when, ref, "writer", kind="note", summary="The draft is ready.", artifacts=draft, verified=verified)
        with stage.minutes_ago(when - 1):
            card, _ = signing.request_signoff(task, by=agent("writer"))
        if days == "[tbd]":
            stage.settle(when - 20, "approver", card, "reject", reason="Clause 2 has no notice period.")


def question(stage: Stage) -> None:
    with stage.minutes_ago(6):
        task, _ = create_task(stage.project, ref="SUP-15", goal="Reorder pallets", by=agent("buyer"))
        options = ["Wait three weeks for our usual supplier", "Pay 6% more for delivery on Monday"]
        questions.ask(
            task, "Our usual supplier is out of pallets. What should I do?", options=options, by=agent("buyer")
        )
