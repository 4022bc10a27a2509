"""Who may use each route, which tests/app/access/test_routes.py tries.

Every module here is one area's list, `ROUTES`. It may also define `objects(agent, admin)`, which makes what only
its routes need, and returns the values that fill their parameters and bodies.
"""

import importlib
import pkgutil
from dataclasses import dataclass, field

SECRET = "the crown jewels"


@dataclass
class Route:
    """Who may use it, and a request that succeeds for an admin."""

    # nobody, member, contributor (agents too), agent (and no person), person (with a role above viewer)
    # viewer (any member, but no agent)
    # owner (of what it names, which is the admin), self (any member, for themselves) or installation (its admins)
    needs: str
    body: dict = field(default_factory=dict)
    names: dict = field(default_factory=dict)  # which of the fixture's objects fills a parameter
    own: bool = False  # for an outsider it works, but on their own project
    query: dict = field(default_factory=dict)


def takes_keys(pattern):
    """These are opened by a key and sent JSON. All others are opened by a session and sent forms."""
    return pattern.startswith(("/api/", "/v1/", "/mcp"))


def areas():
    return [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]


VERDICT = {"verdict": "approve", "digest": "{digest}"}
DOCUMENT = {"task_ref": "SUP-1", "kind": "note", "summary": "Hello"}
DECISION, REVIEW, CARRIED = {"ref": "decision"}, {"id": "review_id"}, {"ref": "carried"}
PHASED = {"ref": "phased"}
