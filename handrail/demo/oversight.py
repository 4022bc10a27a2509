"""Demo stories that need a person: a large refund, an e-mail in doubt, a question, and a phase to sign off."""

from typing import Any

from decisions.cards import questions
from decisions.lifecycle import operations
from decisions.lifecycle.deadlines import catch_up
from decisions.models import Review
from decisions.policy.saving import save_policy
from decisions.signoffs import phases, signing
from decisions.tasks.creation import create_task
from handoffs.models import Task
from handoffs.phases import Phase
from handrail.demo.stage import DAY, HOUR, PEOPLE, Stage, agent, conversation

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
  - name: customs fees up to 200 a shipment
    when:
      tool: pay_customs
      arguments: {currency: EUR}
      total: {of: arguments.amount, per: [arguments.shipment_id], within: 7d, at_most: 200}
    then: allow
  - name: credits from suppliers
    when: {tool: request_credit}
    then: review
    title: "Claim {amount} {currency} back on order {order}"
    show: [amount, currency]
    links: {order: "https://purchasing.example.com/orders/{order}"}
  - name: reserving stock
    when: {tool: reserve_stock}
    then: allow
    spot_check: 100%  # while the rule is new
    max_error: 10%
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
        run=conversation(
            ("user", "Freight looks too high for November. Could we have paid for one shipment twice?"),
            ("find_invoices", {"shipment": 88213, "invoices": [20417, 20431], "amount_each": 1200, "both_paid": True}),
            ("assistant", "Yes. Shipment 88213 was billed on 3 November, and again on 17 November."),
        ),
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
    prices, notice = ({"claim": claim, "source": "drafts/patrols.md"} for claim in PHASES[1].acceptance)
    quote = {"path": "quotes/second-bidder.txt", "content": "Two patrols a night: €3,900 a month, fixed for a year.\n"}
    prices |= {"source": "drafts/patrols.md, quotes/second-bidder.txt", "detail": "Both say €3,900 a month"}
    first = _ask_for_signoff(stage, 3 * HOUR, task, "[tbd]", [quote], verified=[prices])
    comment = {"artifact": "drafts/patrols.md", "line": 4, "text": "Our standard is 60 days."}
    stage.settle(
        3 * HOUR - 20, "approver", first, "reject", reason="Clause 2 has no notice period.", comments=[comment]
    )
    _ask_for_signoff(stage, 13, task, "60", [], verified=[prices, notice], unknown="The firm's insurance is current")


def _ask_for_signoff(
    stage: Stage, when: float, task: Task, days: str, attached: list[dict[str, str]], **checks: Any
) -> Review:
    artifacts = [{"path": "drafts/patrols.md", "content": DRAFT.format(days)}, *attached]
    stage.send(when, task.ref, "writer", kind="note", summary="The draft is ready.", artifacts=artifacts, **checks)
    with stage.minutes_ago(when - 1):
        return signing.request_signoff(task, by=agent("writer"))[0]


def question(stage: Stage) -> None:
    with stage.minutes_ago(6):
        task, _ = create_task(stage.project, ref="SUP-15", goal="Reorder pallets", by=agent("buyer"))
        options = ["Wait three weeks for our usual supplier", "Pay 6% more for delivery on Monday"]
        questions.ask(
            task, "Our usual supplier is out of pallets. What should I do?", options=options, by=agent("buyer")
        )
