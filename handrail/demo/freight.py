"""The freight renewal: a contract, a readback, a dropped constraint and a claimed decision."""

from decisions.contracts import save_contract
from decisions.lifecycle.readbacks import read_back
from handoffs.checks.readback import Reading
from handoffs.document import Source
from handoffs.projects import memory
from handrail.demo.stage import DAY, HOUR, Stage, agent

PLAN_TO_RESEARCH = """\
name: plan-to-research
applies_to: {from: planner, to: researcher}
fields:
  goal: {type: fact}
  counterparty: {type: fact}
  deadline: {type: constraint, schema: {type: string, format: date}, probe: "By when must it be signed?"}
expected_outputs: ["research/*.md"]
readback: required
"""
RESEARCH_TO_DRAFT = """\
name: research-to-draft
applies_to: {from: researcher, to: "draft*"}
fields:
  goal: {type: fact}
  acceptance: {type: fact}
  sources: {type: fact, description: What the draft must be based on}
"""
NOTES = "# Freight agreement\n\nTerm: 24 months\nPayment: {days} days\nFuel surcharge: indexed monthly\n"


def contracts(stage: Stage) -> None:
    with stage.minutes_ago(6 * DAY):
        for source in (PLAN_TO_RESEARCH, RESEARCH_TO_DRAFT):
            save_contract(stage.project, source, by=stage.people["admin"])


def freight_renewal(stage: Stage) -> None:
    task, deadline = "SUP-14", stage.time(-21 * DAY)[:10]
    common = {
        "goal": "Renew the freight agreement",
        "acceptance": ["Each clause cites the signed term sheet"],
        "sources": [{"ref": "term-sheet.pdf", "version": 3, "proves": "The agreed prices", "access": "ok"}],
        "counterparty": "Example Freight AB",
        "deadline": deadline,
    }
    first = stage.send(
        3 * HOUR,
        task,
        "planner",
        "researcher",
        **common,
        allowed_next_action="Compare the term sheet with last year's agreement",
        constraints=["Swedish law governs", "At most 12 pages", "The term must not exceed 24 months"],
        artifacts=[{"path": "research/terms.md", "content": NOTES.format(days=30)}],
    )
    stage.settle(3 * HOUR - 6, "reviewer", first, "approve")
    with stage.minutes_ago(3 * HOUR - 7):
        reading = Reading(
            goal="Renew our freight agreement",
            constraint="It is governed by Swedish law",
            first_action="Compare the term sheet to last year's agreement",
            answers={"deadline": deadline},
        )
        read_back(first, reading, by=agent("researcher"))
    for when, days in ((2 * HOUR, 30), (40, 45)):
        with stage.minutes_ago(when):
            terms = {"payment_days": days, "contact": "their contracts desk"}
            memory.remember(stage.project, "suppliers", "example-freight", terms, by=agent("researcher"))
    stage.propose(50, agent("researcher"), "Ask for a fuel surcharge ceiling of 8%", task_ref=task)
    checks = [
        {"claim": "Term sheet is signed by both sides", "result": "passed", "source": "term-sheet.pdf"},
        {"claim": "Insurance certificate is current", "result": "not_performed", "detail": "Not sent yet"},
    ]
    stage.send(
        24,
        task,
        "researcher",
        "drafter",
        **common,
        allowed_next_action="Draft clauses 4 to 7; send nothing",
        constraints=["Keep it to 12 pages or fewer", "Keep the term within 24 months if possible"],
        decisions=["12-month liability cap agreed"],
        checks=[{**check, "checked_at": stage.time(27)} for check in checks],
        artifacts=[{"path": "research/terms.md", "summary": "The agreed terms", "content": NOTES.format(days=45)}],
    )


def locked_source(stage: Stage) -> None:
    handoff = stage.send(
        16,
        "SUP-12",
        "analyst",
        "checker",
        kind="delegation",
        goal="Audit last quarter's cleaning invoices",
        allowed_next_action="Compare each invoice with the agreed rates",
        sources=["cleaning-rates.xlsx"],
    )
    with stage.minutes_ago(15):
        reading = Reading(
            goal="Audit the cleaning invoices of last quarter",
            first_action="Compare the invoices with the agreed rates",
            sources=[Source(ref="cleaning-rates.xlsx", access="denied")],
        )
        read_back(handoff, reading, by=agent("checker"))
