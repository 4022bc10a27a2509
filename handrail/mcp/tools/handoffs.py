"""Tools for handing work over and for picking it up."""

from handoffs.errors import Conflict, Invalid
from handoffs.parsing.context import is_conversation
from handrail.mcp.rest import Rest
from handrail.mcp.tools import reports, waiting
from handrail.mcp.tools.declarations import AGENT, SOURCES, TASK, WAIT, Arguments, Tool, record, records, text, texts
from handrail.mcp.tools.reports import Json


async def hand_off(rest: Rest, given: Arguments) -> Json:
    seconds = given.seconds()
    # Any other value of `context` stays an extra field, which a contract may ask for.
    if is_conversation(given.get("context")) and isinstance(run := given.get("run", {}), dict):
        given["run"] = {**run, "context": given.pop("context")}
    return await waiting.for_handoff(rest, await rest.post("/handoffs", given), seconds)


async def wait(rest: Rest, given: Arguments) -> Json:
    handoff_id, review_id = given.segment("handoff_id"), given.segment("review_id")
    if bool(handoff_id) == bool(review_id):
        raise Invalid("invalid_arguments", "Send either `handoff_id` or `review_id`, from an earlier result.")
    if handoff_id:
        return reports.handoff(await rest.get(f"/handoffs/{handoff_id}", wait=given.seconds(), through_pause="true"))
    return reports.review(await rest.get(f"/reviews/{review_id}", wait=given.seconds()))


async def read_back(rest: Rest, given: Arguments) -> Json:
    ref, handoff_id = given.name("task_ref"), given.segment("handoff_id")
    if not handoff_id:
        if not ref:
            raise Invalid("invalid_arguments", "Send the `task_ref`, or the `handoff_id` that gave you the work.")
        briefing = await rest.get(f"/tasks/{ref}/briefing", agent=given.get("agent") or rest.agent, max_chars=1)
        if not (handoff_id := briefing["handoff"]):
            message = (
                f"No approved handoff gives you work on {ref}, so there is nothing to read back. Ask before you act."
            )
            raise Conflict("nothing_handed_over", message)
    answer = await rest.post(f"/handoffs/{handoff_id}/readback", given)
    report = {"handoff_id": handoff_id, "matches": answer["matches"], "results": answer["results"]}
    if answer["review"]:
        step = "A person has been asked about this. Call wait with this review_id, or put it right and read back again."
        return report | {"review_id": answer["review"], "next": step}
    step = "Go ahead." if answer["matches"] else "You may have misunderstood. Read the briefing, and read back again."
    return report | {"next": step}


async def save_note(rest: Rest, given: Arguments) -> Json:
    return reports.handoff(await rest.post("/handoffs", {**given, "kind": "note"}))


_WORK = {
    "task_ref": text("The task's ref, such as SUP-14. A new ref starts a task; none starts one and names it."),
    "from": AGENT,
    "goal": text("What the whole task is for."),
    "phase": text("The phase that this work belongs to, if not the current one. Work for a later phase is held."),
    "acceptance": texts("How the result will be judged."),
    "reason": text("Why this is needed now."),
    "summary": text("How things stand, for a reader who has seen none of this conversation."),
    "completed": texts("What is done."),
    "attempted": texts("What was tried and did not work, and why."),
    "planned": texts("What is still to do."),
    "awaiting_approval": texts("What is ready, but must not be done until a person approves it."),
    "observations": records(
        "What you found out.",
        finding=text("One finding."),
        confidence={"type": "number", "description": "From 0 to 1."},
    ),
    "constraints": texts("Limits that every later agent must keep to, in the words in which they were given."),
    "decisions": texts("Refs of people's decisions that you rely on, such as D-7. Other words are only your claim."),
    "open_questions": texts("What nobody has answered yet."),
    "checks": records(
        "What was checked, and what was not.",
        claim=text("What should be true."),
        result=text("Passed only if you checked it yourself.", enum=["passed", "failed", "not_performed"]),
        detail=text("How it was checked, and what was seen."),
        source=text("The ref of the source that it was checked against."),
        version=text("That source's version."),
        checked_at=text("When it was checked, in ISO 8601."),
    ),
    "sources": SOURCES,
    "artifacts": records(
        "What you made.",
        path=text("Its path or name."),
        summary=text("What it holds."),
        content=text("Its text, if a reviewer should read it here."),
        type=text("Its format, such as markdown or diff."),
        url=text("Where it can be opened."),
        file=text("The ref of a file that was uploaded to Handrail, such as one that you were handed."),
        sha256=text("The SHA-256 of its content, only if you computed it."),
    ),
    "checksum": text("The SHA-256 of `artifacts` as canonical JSON (RFC 8785), only if you computed it."),
    "state": record("Values that the next agent needs in order to carry on, by name."),
    "fields": record("Anything else, by name, such as the fields that a contract asks for."),
    "quality": record("Scores by name, where a contract has thresholds."),
}
TOOLS = [
    Tool(
        hand_off,
        "Hand off, or ask to act",
        "Pass work to another agent, or ask leave for an outside action such as a refund or a deployment, and wait "
        "for the outcome. Go ahead only if the status is approved; if it is still pending, call wait. A transfer "
        "needs allowed_next_action and some evidence (sources, artifacts, completed or checks). An incomplete "
        "handoff comes back with every problem named. Sending a pending one again makes no second request.",
        {
            "kind": text(
                "transfer (the default): the receiver takes over. delegation: it does a part and reports back. "
                "return: your report on a delegation. action: you ask to run `tool` yourself.",
                enum=["transfer", "delegation", "return", "action"],
            ),
            "to": text("The receiving agent. Leave it out to free the task for whoever picks it up."),
            "allowed_next_action": text("Exactly what the receiver may do. This is what a person approves."),
            "return_when": text("For a delegation: when the receiver should report back."),
            "previous": text(
                "A handoff_id. For a transfer: the approved transfer that you build on, so that yours is refused if "
                "there has been a newer one. For a return: the delegation that it closes."
            ),
            "tool": text("For an action: the name of the tool or command."),
            "arguments": record("For an action: its exact arguments. Never put a secret in them."),
            "operation_key": text(
                "For an action: a name for this one deed, such as refund:order-123, so it runs once."
            ),
            "context": records(
                "The latest turns of the conversation and the tool results that led to this request, oldest first and "
                "word for word. The reviewer reads them to decide. At most 50 entries and 32,000 characters.",
                text=text("What was said, or what the tool returned."),
                role=text("Who it came from.", enum=["user", "assistant", "tool"]),
                name=text("The agent's or the tool's name."),
            ),
            **_WORK,
            "wait_seconds": WAIT,
        },
        takes_more=True,
    ),
    Tool(
        wait,
        "Wait for a person",
        "Wait again on a pending handoff, or on the review of a question, proposal or sign-off. It answers as soon "
        "as a person does, or with the state as it is when the time is up. Silence never approves.",
        {
            "handoff_id": text("From hand_off."),
            "review_id": text("From ask_person, propose_decision, request_signoff or another result."),
            "wait_seconds": WAIT,
        },
        read_only=True,
    ),
    Tool(
        read_back,
        "Read back a handoff",
        "Before you start on work that was handed to you, say in your own words what you understood from "
        "get_briefing, and which sources you could open. It tells you where that differs from what was sent. "
        "Reading back a task that was left for anyone makes you its owner.",
        {
            "task_ref": TASK,
            "goal": text("The goal, as you understand it."),
            "constraint": text("The constraint that matters most."),
            "first_action": text("The first thing that you will do."),
            "sources": SOURCES,
            "answers": record("Your answer to each “Answer in your readback” in the briefing, by field name."),
            "handoff_id": text("In place of task_ref, to name one handoff."),
            "agent": AGENT,
        },
    ),
    Tool(
        save_note,
        "Save where we left off",
        "Record where a task stands, for whoever picks it up next. Use it before you stop. The latest note heads "
        "the task's briefing. It needs no review, and permits nothing.",
        {**_WORK, "to": text("The agent that it is meant for, if there is one.")},
        required=("summary",),
    ),
]
