"""Tools for running an approved action at most once."""

from handrail.mcp.rest import Rest
from handrail.mcp.tools import reports
from handrail.mcp.tools.declarations import Arguments, Tool, record, text, whole_number
from handrail.mcp.tools.reports import Json


async def start_action(rest: Rest, given: Arguments) -> Json:
    answer: Json = await rest.post(f"/handoffs/{given.segment('handoff_id')}/start", given)
    step = "It has been done already, with this result. Do not run it again."
    if answer["granted"]:
        step = "Run it now, once, with exactly these arguments. Then call report_result with this attempt."
    return {"handoff_id": answer.pop("handoff"), **answer, "next": step}


async def report_result(rest: Rest, given: Arguments) -> Json:
    return reports.handoff(await rest.post(f"/handoffs/{given.segment('handoff_id')}/result", given))


_ACTION = text("The action's handoff_id, from hand_off.")
TOOLS = [
    Tool(
        start_action,
        "Start an approved action",
        "Call this once, just before you run an action that hand_off got approved. Handrail runs nothing itself. "
        "Run the action only if `granted` is true, then call report_result. Starting again with no result "
        "reported puts the action in doubt, and a person is asked whether it happened.",
        {"handoff_id": _ACTION, "arguments": record("Exactly the approved outcome.arguments.")},
        required=("handoff_id",),
    ),
    Tool(
        report_result,
        "Report an action's result",
        "Say how an action that you started ended. Report failed only if you know that nothing happened, since that "
        "allows another attempt. If you cannot tell, as after a timeout, report nothing: a person will be asked.",
        {
            "handoff_id": _ACTION,
            "attempt": whole_number("From start_action."),
            "outcome": text("How it ended.", enum=["succeeded", "failed"]),
            "result": {"description": "What the action returned, or its error: any JSON."},
        },
        required=("handoff_id", "attempt", "outcome"),
    ),
]
