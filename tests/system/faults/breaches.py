"""Compares what the load was told with what the database holds, once every request has had its answer."""

import hashlib
from collections import Counter

from decisions.audit.verify import Break, verify
from decisions.models import StandingUse
from tests.system.faults.load import BUDGET, PRICE, USES


def breaches(load, project):
    """Return the cases that break each invariant, by its name."""
    actions = list(project.handoffs.filter(kind="action"))
    kept, spent = stored(project, actions), _spent(actions)
    found = {
        "lost": list(load.told - kept),
        "doubled": list(kept - load.told),
        "answered wrongly": load.wrong_answers,
        "granted twice": _granted_twice(load, actions),
        "standing approval overspent": _used_too_often(actions),
        "budget overspent": [account for account, amount in spent.items() if amount > BUDGET],
        # Each account asks for more than its budget, so room that is left means that something was counted twice.
        "budget left unspent": [account for account, amount in spent.items() if amount + PRICE <= BUDGET],
        "file damaged": [id for id, sha256 in load.files.items() if _sha256_of(id, load.reader) != sha256],
    }
    try:
        verify(project.pk)
    except Break as error:
        found["unverified"] = str(error)
    return {name: cases for name, cases in found.items() if cases}


def stored(project, actions):
    facts = [("owner", task.ref, task.owner) for task in project.tasks.all()]
    facts += [("handoff", str(id)) for id in project.handoffs.values_list("pk", flat=True)]
    facts += [("memory", row.version, row.value) for row in project.memory.all()]
    facts += [("decision", decision.ref, decision.status) for decision in project.decisions.all()]
    facts += [("file", id) for id in project.files.values_list("pk", flat=True)]
    facts += [("standing approval", each.ref, "used", each.used) for each in project.standing_approvals.all()]
    uses = StandingUse.objects.filter(standing__project=project).select_related("standing")
    facts += [("covered", str(use.handoff_id), use.standing.ref) for use in uses]
    for review in project.reviews.prefetch_related("verdicts"):
        facts += [("verdict", str(review.pk), given.verdict) for given in review.verdicts.all()]
    for action in actions:
        if action.doc.tool in ("credit", "ship", "buy"):
            facts.append(("status", str(action.pk), action.status))
        reported = [attempt for attempt in action.attempts if "result" in attempt]
        facts += [("result", action.doc.operation_key, each["attempt"], each["result"]) for each in reported]
    return Counter(facts)


def _granted_twice(load, actions):
    seen = [key for key, attempts in load.grants.items() if len(attempts) > 1]
    # The database also knows of a grant whose reply was lost.
    return seen + [
        action.doc.operation_key
        for action in actions
        if len(action.attempts) > 1 + load.ruled_out[action.doc.operation_key]
    ]


def _used_too_often(actions):
    """Count the approved requests themselves, since a standing approval's own counter may be what is wrong."""
    approved = [action for action in actions if action.doc.tool == "credit" and action.status == "approved"]
    uses = Counter(action.outcome["standing"]["ref"] for action in approved)
    return [ref for ref, count in uses.items() if count > USES]


def _spent(actions):
    spent = Counter()
    for action in actions:
        if action.doc.tool == "buy":
            spent[action.doc.arguments["account"]] += PRICE * (action.status == "approved")
    return spent


def _sha256_of(file_id, api):
    return hashlib.sha256(api.get(f"/files/{file_id}").content).hexdigest()
