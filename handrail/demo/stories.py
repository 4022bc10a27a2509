"""A purchasing team whose agents renew contracts and settle invoices."""

from decisions.tasks import finishing
from handoffs.db.lookups import get_task
from handoffs.models import Project
from handrail.demo import (
    coding,
    couriers,
    damage,
    deploy,
    expenses,
    freight,
    limits,
    oversight,
    paused,
    repeats,
    routine,
    started,
)
from handrail.demo.stage import DAY, HOUR, Stage, agent


def play(stage: Stage) -> Project:
    setting = (ground_rules, oversight.policy, freight.contracts)
    past = (
        routine.reorders,
        couriers.bookings,
        couriers.reservations,
        paused.stale_price_list,
        finished_order,
        limits.parcel_labels,
        watched_run,
        oversight.security_contract,
        oversight.signature_request,
    )
    waiting = (lease_in_a_loop, freight.freight_renewal, freight.locked_source, oversight.refund, oversight.question)
    claims = (damage.damaged_delivery, repeats.paid_twice, repeats.credit_sent_back, limits.split_fee, expenses.claims)
    for story in (*setting, *past, *waiting, started.cleaning_tender, *claims, deploy.portal_deploy, coding.story):
        story(stage)
    return stage.project


def ground_rules(stage: Stage) -> None:
    admin = stage.people["admin"]
    rule = stage.propose(20 * DAY, admin, "Nothing goes to a supplier without sign-off", rule=True)
    stage.settle(20 * DAY, "admin", rule, "approve", reason="A sent draft can bind us.")
    terms = stage.propose(12 * DAY, agent("researcher"), "Ask every supplier for 30 days to pay")
    stage.settle(12 * DAY - HOUR, "approver", terms, "approve")
    longer = stage.propose(4 * DAY, admin, "Ask every supplier for 45 days to pay", replaces=terms.ref)
    stage.settle(4 * DAY - 20, "approver", longer, "approve", reason="Finance moved to monthly payment runs.")
    shortcut = stage.propose(3 * DAY, agent("drafter"), "Skip the legal check for renewals under €5,000")
    stage.settle(3 * DAY - HOUR, "approver", shortcut, "reject", reason="Small contracts carry the same liability.")


def finished_order(stage: Stage) -> None:
    task, start = "SUP-3", 2 * DAY
    first = stage.send(
        start,
        task,
        "researcher",
        "drafter",
        goal="Agree next year's packaging prices",
        allowed_next_action="Draft the price schedule and send it to the supplier",
        sources=[{"ref": "packaging-quote.pdf", "access": "ok", "proves": "The quoted prices"}],
        acceptance=["Every price matches the quote"],
    )
    edit = {"allowed_next_action": "Draft the price schedule; send nothing"}
    stage.settle(start - 9, "reviewer", first, "approve", edit=edit)
    stage.send(start - 30, task, "drafter", "checker", kind="delegation", allowed_next_action="Check each price")
    stage.send(start - 34, task, "checker", kind="return", summary="All 42 prices match the quote.")
    with stage.minutes_ago(start - 40):
        finishing.finish(get_task(stage.project, task), by=agent("drafter"), summary="The schedule is ready to sign.")


def watched_run(stage: Stage) -> None:
    steps = [
        ("planner", "researcher", "delegation", "Find three couriers that deliver on Saturdays"),
        ("researcher", "planner", "return", "Found three. Two publish their rates; one needs a quote."),
        ("planner", "analyst", "delegation", "Compare the published rates for 400 parcels a month"),
        (
            "analyst",
            "planner",
            "return",
            "The cheaper one saves about 8% below 5 kg, and costs more above it.",
        ),
    ]
    for step, (sender, to, kind, text) in enumerate(steps):
        when = 26 * HOUR - 3 * step
        said = {"summary" if kind == "return" else "allowed_next_action": text}
        goal = "Shortlist weekend couriers"
        stage.send(
            when,
            "SUP-7",
            sender,
            to,
            kind=kind,
            goal=goal,
            observed=True,
            occurred_at=stage.time(when),
            **said,
        )


def lease_in_a_loop(stage: Stage) -> None:
    task = "SUP-9"
    brief = {
        "goal": "Renew the warehouse lease",
        "allowed_next_action": "Draft clauses 1 to 3",
        "acceptance": ["Rent and term match the landlord's offer", "The notice period is stated"],
        "constraints": ["Swedish law governs"],
    }
    stage.send(95, task, "researcher", "drafter", **brief)
    sources = [{"ref": "landlord-offer.pdf", "version": 2, "access": "ok"}]
    stage.settle(90, "approver", stage.send(94, task, "researcher", "drafter", **brief, sources=sources), "approve")
    term = stage.propose(
        80, agent("drafter"), "The length of the new lease", task_ref=task, options=["12 months", "24 months"]
    )
    stage.settle(74, "approver", term, "approve", option="24 months", reason="The rent is frozen for two years.")
    stage.send(
        41,
        task,
        "drafter",
        kind="note",
        summary="Clauses 1 to 3 are drafted. Clause 2 needs the notice period.",
    )
    ask = "Please confirm the notice period for clause 2"
    for when in (26, 22):
        stage.send(when, task, "drafter", "checker", kind="delegation", allowed_next_action=ask)
        stage.send(when - 2, task, "checker", kind="return", summary="The offer does not say. Which one applies?")
    stage.propose(19, agent("drafter"), "Use 90 days' notice, as in the current lease", task_ref=task)
    stage.send(18, task, "drafter", "checker", kind="delegation", allowed_next_action=ask)
