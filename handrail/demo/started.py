"""A demo story in which a person starts a task, and the agent picks it up."""

from decisions.new_work import start_work
from handoffs.parsing.documents import document_from
from handrail.demo.stage import Stage


def cleaning_tender(stage: Stage) -> None:
    request = {
        "task_ref": "SUP-18",
        "to": "buyer",
        "goal": "Find a new cleaning firm for the north warehouse",
        "allowed_next_action": "Collect three quotes and compare them. Do not accept any.",
        "constraints": ["The budget is €2,400 a month", "Cleaning must be done outside loading hours"],
        "acceptance": ["Three quotes are compared"],
        "sources": ["current-cleaning-contract.pdf"],
    }
    with stage.minutes_ago(52):
        start_work(stage.project, document_from(request), by=stage.people["reviewer"])
    stage.send(
        35,
        "SUP-18",
        "buyer",
        kind="note",
        summary="Two quotes are in, at €2,150 and €2,380 a month. The third firm will reply tomorrow.",
    )
