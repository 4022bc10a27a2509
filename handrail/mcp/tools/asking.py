"""Tools for asking a person (questions, proposals and sign-offs) and for finishing a task."""

from handrail.mcp.rest import Rest
from handrail.mcp.tools import waiting
from handrail.mcp.tools.declarations import AGENT, TASK, WAIT, Arguments, Tool, text, texts
from handrail.mcp.tools.reports import Json


async def ask_person(rest: Rest, given: Arguments) -> Json:
    ref, seconds = given.name("task_ref"), given.seconds()
    return await waiting.for_review(rest, await rest.post(f"/tasks/{ref}/questions", given), seconds)


async def propose_decision(rest: Rest, given: Arguments) -> Json:
    # Don't wait by default, because work can usually continue without the decision.
    given.setdefault("wait_seconds", 0)
    seconds = given.seconds()
    proposal = await rest.post("/decisions", given)
    return await waiting.for_review(rest, proposal["review"], seconds)


async def request_signoff(rest: Rest, given: Arguments) -> Json:
    ref, seconds = given.name("task_ref"), given.seconds()
    return await waiting.for_review(rest, await rest.post(f"/tasks/{ref}/signoffs", given), seconds)


async def finish_task(rest: Rest, given: Arguments) -> Json:
    task = await rest.post(f"/tasks/{given.name('task_ref')}/finish", given)
    return {"task_ref": task["ref"], "state": task["state"], "url": task["url"]}


TOOLS = [
    Tool(
        ask_person,
        "Ask a person",
        "Put a question about a task in the reviewers' inbox, and wait for the answer. Use it in place of guessing. "
        "The answer goes into the task's briefing word for word.",
        {
            "task_ref": TASK,
            "question": text("One question that can be answered without this conversation."),
            "options": texts("Answers to choose from, if there are only a few."),
            "agent": AGENT,
            "wait_seconds": WAIT,
        },
        required=("task_ref", "question"),
    ),
    Tool(
        propose_decision,
        "Propose a decision",
        "Propose something for a person to decide, such as a choice that the user made in this conversation and "
        "that later agents should keep to. It is only a proposal until a person approves it in Handrail. After "
        "that, handoffs can cite its ref.",
        {
            "text": text("The decision, as one statement."),
            "task_ref": text("The task that it is for. Leave it out for the whole project."),
            "rule": {"type": "boolean", "description": "Propose it as a rule, which heads every briefing."},
            "options": texts("Alternatives for the person to choose from."),
            "resolver": text("The user name of the person who should decide."),
            "replaces": text("The ref of a decision that it would replace, such as D-7."),
            "agent": AGENT,
            "wait_seconds": WAIT | {"description": "How long to wait for a person. By default, not at all."},
        },
        required=("text",),
    ),
    Tool(
        request_signoff,
        "Request a sign-off",
        "Ask people to sign off the task's current phase, and wait. Start on the next phase only if the verdict is "
        "approve. It is for tasks whose briefing names a phase.",
        {
            "task_ref": TASK,
            "summary": text("What this phase produced, and how it was checked."),
            "phase": text("The phase's name, so that a repeated call cannot ask about the next one."),
            "agent": AGENT,
            "wait_seconds": WAIT,
        },
        required=("task_ref",),
    ),
    Tool(
        finish_task,
        "Finish a task",
        "Mark a task done once its goal is met. It is refused while a review is open or a phase is not signed off. "
        "If work remains, use save_note or hand_off.",
        {"task_ref": TASK, "summary": text("What came of it.")},
        required=("task_ref",),
    ),
]
