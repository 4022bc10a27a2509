"""Tool results: the API's responses reduced to what a model needs, with a `next` field that says what to do."""

from typing import Any

from handoffs.errors import Refused

Json = dict[str, Any]
_HANDOFF = ("task_ref", "kind", "from", "to", "status", "url", "flags", "outcome", "loop_answer", "superseded_by")
_REVIEW = ("task_ref", "kind", "state", "url", "title", "decision", "verdict", "answer", "expires_at")
_AFTER_HANDOFF = {
    "pending": "Not approved: do not go ahead. Call wait with this handoff_id, or give the user the url and stop.",
    "approved": "The receiver may do what outcome.allowed_next_action says, and no more.",
    "rejected": "Do not go ahead, and do not send it again unchanged. Act on outcome.reason.",
    "expired": "Nobody approved it in time, or its approval went unused. Do not go ahead; hand off again if needed.",
    "superseded": "Something newer took its place. Do not go ahead; call get_briefing.",
    "withdrawn": "It was taken back. Do not go ahead.",
    "incomplete": "Put every one of the problems right, and call hand_off again with the whole handoff.",
    "recorded": "It is on the task's timeline. It permits nothing.",
}
_WHILE_PAUSED = (
    "A person has paused this: do not go ahead, or reach the same end another way. Call wait with this handoff_id, "
    "which answers when the pause is lifted, or tell the user and stop."
)
_AFTER_OPERATION = {
    "succeeded": "It has been done. Do not run it again.",
    "failed": "The last attempt came to nothing. To try again, call start_action.",
}
_AFTER_REFUSAL = {
    "incomplete": "Put every one of the problems right, and send the whole of it again. Invent nothing: if you lack "
    "something, call ask_person. A field that a contract names goes in `fields`.",
    "in_doubt": "Do not run the action. Call wait with this review_id; a person will say whether it happened.",
    "arguments_differ": "Call start_action again with exactly these arguments, and use them when you act.",
    "paused": "Do not go ahead, or reach the same end another way. For an action, call wait with its handoff_id, and "
    "then start_action again. Otherwise tell the user, and try again later.",
    "readback_required": "Call get_briefing, then read_back with this handoff_id, then try again.",
    "busy": "Wait for `retry_after` seconds, and make the same call again.",
    "rate_limited": "Wait for `retry_after` seconds, and make the same call again.",
    "version_conflict": "Call recall for the latest version, merge your change into it, and try again.",
}


def handoff(answer: Json) -> Json:
    step = _AFTER_HANDOFF[answer["status"]]
    if answer["status"] == "approved" and answer["kind"] == "return":
        step = "Your report has closed the delegation."
    elif answer["status"] == "approved" and answer["kind"] == "action":
        step = "Call start_action with outcome.arguments, which a person may have edited. Act only if it is granted."
        if operation := answer["operation"]:
            step = _AFTER_OPERATION.get(operation["state"], "Call start_action to learn whether it may be run.")
    if answer["pause"]:
        step = _WHILE_PAUSED
    if (answer["outcome"] or {}).get("comments"):
        step += " A reviewer commented on lines of your artifacts: read outcome.comments."
    return {
        "handoff_id": answer["id"],
        **_some(answer, *_HANDOFF, "operation", "problems", "kept_as_text"),
        **({"paused": answer["pause"]["message"]} if answer["pause"] else {}),
        "next": step,
    }


def review(answer: Json) -> Json:
    if answer["state"] == "open":
        step = "No person has settled this. Call wait with this review_id, or give the user the url and stop."
    elif answer["state"] == "settled":
        step = "A person has settled this. Go by the verdict, and by any answer, option or reason."
    else:
        step = "It ended with no verdict, which is not a yes. Ask again if you still need one."
    last = answer["verdicts"][-1] if answer["state"] == "settled" and answer["verdicts"] else {}
    said = {**_some(last, "reason", "option", "comments"), "by": last["by"]["name"]} if last else {}
    return {"review_id": answer["id"], **_some(answer, *_REVIEW), **said, "next": step}


def refusal(error: Refused) -> Json:
    details = dict(error.details)
    for name in ("handoff", "review"):
        if found := details.pop(name, None):
            details[f"{name}_id"] = found["id"] if isinstance(found, dict) else found
    step = {"next": _AFTER_REFUSAL[error.code]} if error.code in _AFTER_REFUSAL else {}
    return {"error": error.code, "message": error.message, **details, **step}


def _some(answer: Json, *names: str) -> Json:
    return {name: answer[name] for name in names if answer.get(name)}
