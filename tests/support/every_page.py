"""The address of every page, for the test that counts their steps and the benchmark that times them.

The list comes from `tests/app/access/routes`, which must name every route, so a new page joins it unasked.
"""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from tests.app.access.routes import areas, takes_keys
from tests.support.mcp_apps import CALLBACK

Call = Callable[..., Any]  # takes a method, a path and perhaps a body, and returns the JSON answer

FOR_INSTALLATION_ADMINS = ("/people", "/slack")
NOT_VISITED = {
    "A download holds every row by design, and is streamed.": (
        *("/p/<slug>/settings/audit.csv", "/p/<slug>/settings/audit.jsonl", "/p/<slug>/verdicts.jsonl"),
        *("/p/<slug>/report/actions.csv", "/p/<slug>/report/verdict-times.csv"),
    ),
    "It needs a secret link, a token or a provider, and reads no project's records.": (
        *("/accounts/link/<token>", "/accounts/invitation/<token>", "/accounts/invitation/", "/metrics"),
        *("/accounts/profile/confirm/", "/accounts/reset/<uidb36>/<key>", "/accounts/sso/", "/accounts/sso/callback/"),
        *("/accounts/two-step/recovery/", "/accounts/reset/", "/accounts/reset/sent/"),
    ),
}
# Each list's filters and views: those that match much, and those that match nothing.
VIEWS = {
    "/": ("kind=action", "agent=payer", "agent=nobody", "flag=any", "mine=1", "project={slug}"),
    "/search": ("q=refund", "q=refu", "q=swedish+law", "q=refund&kind=task", "q=refund&page=10", "q={ref}"),
    "/p/<slug>/tasks": (
        *(f"view={view}" for view in ("waiting", "open", "loop", "stalled", "done", "closed")),
        *("q=claim", "q=nowhere", "view=stalled&q=nowhere"),
    ),
    "/p/<slug>/memory": ("namespace=notes", "q=nowhere", "author=nobody"),
    "/p/<slug>/standing-approvals": ("ended=1",),
    "/p/<slug>/policy": ("start=watch",),
    "/p/<slug>/insights": ("period=24h", "period=all"),
    "/p/<slug>/report": ("since={today}&until={today}", "state=rejected", "page=2"),
    "/p/<slug>/settings/audit": (
        *("type=handoff", "type=policy", "type=verdict.given", "task={ref}", "actor=admin", "actor=nobody"),
        *("since={today}", "since={tomorrow}", "until=2001-01-01", "type=handoff&actor=nobody"),
    ),
}


def addresses(objects: dict[str, str]) -> dict[str, str]:
    """Return each page's address, by its pattern. `objects` fills the parameters, and comes from `furnish`."""
    left_out = {pattern for patterns in NOT_VISITED.values() for pattern in patterns}
    found = {}
    for name, route in (each for area in areas() for each in area.ROUTES.items()):
        method, pattern = name.split()
        if method != "GET" or takes_keys(pattern) or pattern in left_out:
            continue
        path = re.sub(r"<(\w+)>", lambda part, route=route: objects[route.names.get(part[1], part[1])], pattern)
        query = {key: each.format(**objects) if isinstance(each, str) else each for key, each in route.query.items()}
        found[pattern] = f"{path}?{urlencode(query, doseq=True)}" if query else path
        found |= {f"{pattern}?{view}": f"{path}?{view.format(**objects)}" for view in VIEWS.get(pattern, ())}
    return found


def furnish(slug: str, agent: Call, admin: Call, site: Call) -> dict[str, str]:
    """Make one of each thing that has a page. `agent` and `admin` call the API, and `site` calls with no key."""
    from decisions.models import Review
    from handoffs.actors import COMMAND_LINE
    from handoffs.models import Person, Project
    from handrail.notifications.destinations import add
    from handrail.notifications.models import Destination, Kind

    def act(tool: str, sender: str = "researcher", **more: Any) -> Any:
        action = {"task_ref": "SUP-1", "kind": "action", "from": sender, "tool": tool, "arguments": {"order": "1"}}
        return agent("POST", "/handoffs", action | more)

    def approve(handoff: Any, **more: Any) -> Any:
        verdict = {"verdict": "approve", "digest": handoff["review"]["digest"], **more}
        return admin("POST", f"/reviews/{handoff['review']['id']}/verdicts", verdict)

    rules = [{"when": {"tool": "ship"}, "then": "allow", "spot_check": "100%", "max_error": "5%"}]
    admin("PUT", "/policy", {"rules": [*rules, {"when": {"kind": "transfer"}, "then": "allow"}]})
    admin("PUT", "/contracts/rare", {"applies_to": {"to": "nobody"}})
    admin("POST", "/tasks", {"ref": "SUP-3", "phases": ["Draft"]})
    admin("POST", "/pauses", {"tool": "wipe"})
    agent("PUT", "/memory/notes/latest", {"value": "Refunded"})
    act("ship")
    standing = approve(act("polish"), standing={"when": {"tool": "polish"}, "for": "1h"})
    waiting = act("refund")
    today, project = datetime.now(UTC).date(), Project.objects.get(slug=slug)
    hook = add(project, Destination(kind=Kind.WEBHOOK, name="Ledger"), by=COMMAND_LINE)  # paused, with no address
    return {
        "slug": slug,
        "ref": "SUP-1",
        "name": "rare",
        "namespace": "notes",
        "key": "latest",
        "today": str(today),
        "tomorrow": str(today + timedelta(days=1)),
        "handoff_id": waiting["id"],
        "review_id": waiting["review"]["id"],
        "likeness": Review.objects.get(pk=waiting["review"]["id"]).likeness,
        "signoff": agent("POST", "/tasks/SUP-3/signoffs", {})["id"],
        "decision": agent("POST", "/decisions", {"text": "Refund within a week"})["ref"],
        "file_id": agent("POST", "/files?name=receipt.txt", "Paid")["id"],
        "check_id": admin("GET", "/spot-checks")["items"][0]["id"],
        "standing_id": standing["standing"]["id"],
        "person_id": str(Person.objects.get(username="admin").pk),
        "destination_id": str(hook.pk),
        "client": site("POST", "/oauth/register", {"redirect_uris": [CALLBACK]})["client_id"],
    }
