"""Sorts requests into lanes, each with its own share of Django's threads and its own queue.

A process has one GIL, and writes wait for a lock, so more threads for agents would add no throughput. They would only
slow down the people who share the process. docs/scaling.md states these figures.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass

from starlette.types import Scope

from handrail.server import limits
from handrail.traces.wire import replies
from handrail.web import known_keys
from handrail.web.key_auth import ADMISSION
from handrail.web.waiting import WOKEN

MCP_PATHS = ("/mcp", "/mcp/")
_BATCH_PATH = "/api/v1/handoffs/batch"
_WAIT = re.compile(rb"(?:^|&)wait=")


@dataclass(frozen=True, eq=False)
class Lane:
    """A lane's limits. Those named `_each` are for one owner: a project, a person's keys or a browser's address."""

    name: str
    threads: int
    threads_each: int
    queued: int
    queued_each: int
    patience: float  # seconds in the queue, after which a request is refused


PEOPLE = Lane("people", threads=5, threads_each=4, queued=1024, queued_each=256, patience=30)
WAKES = Lane("wakes", threads=2, threads_each=2, queued=limits.WAITERS, queued_each=limits.WAITERS, patience=60)
# The clients give up on an answer after 15 s, so a request that has been queued for 10 s is not worth starting.
# A second thread for one project would only compete with the first for the GIL, which costs a fifth of the throughput.
WRITES = Lane("writes", threads=3, threads_each=1, queued=512, queued_each=128, patience=10)
READS = Lane("reads", threads=3, threads_each=2, queued=1024, queued_each=256, patience=10)
# With two threads for a project, one batch is read on a second core while the other is written.
BATCHES = Lane("batches", threads=3, threads_each=2, queued=128, queued_each=32, patience=10)
BULK = Lane("bulk", threads=2, threads_each=1, queued=128, queued_each=32, patience=10)
# After a restart, every waiting agent asks again at once. `LongPoll` has already counted these against its own limit.
WAITS = Lane("waits", threads=2, threads_each=1, queued=limits.WAITERS, queued_each=limits.WAITERS, patience=30)

FIRST = (PEOPLE, WAKES)  # A free thread goes to these lanes, in this order.
IN_TURN = (WRITES, READS, BATCHES, BULK, WAITS)  # Otherwise these take turns,
KEPT_FOR_FIRST = 3  # and together leave this many threads unused.
SLOW, MOST_SLOW = (BATCHES, BULK), 4  # These lanes together leave a thread for agents' short requests.
# Queued handoffs share a turn, a lock and a commit. Under load, a smaller group than is good waits briefly for more.
LARGEST_GROUP, SMALLEST_GOOD_GROUP, GATHERING_SECONDS = 16, 4, 0.005


def place_of(scope: Scope, body_size: int) -> tuple[Lane, Hashable]:
    """Return the request's lane, and the owner whose turn it uses there."""
    if not needs_key(scope):
        return PEOPLE, (scope.get("client") or [""])[0]
    owner, path = owner_of(scope), scope["path"]
    if owner and owner.person_id and path not in (_BATCH_PATH, replies.PATH):
        return PEOPLE, owner
    if scope["method"] == "GET":
        return WAKES if WOKEN in scope else WAITS if asks_to_wait(scope) else READS, owner
    if only_checks_key(scope):
        return READS, owner
    if path == _BATCH_PATH:
        return BATCHES, owner
    return BULK if path == replies.PATH or body_size > limits.SMALL_BODY else WRITES, owner


def may_group(scope: Scope, lane: Lane) -> bool:
    """Return whether the request may run together with others of its owner that are queued."""
    return lane is WRITES and scope["path"] == "/api/v1/handoffs"


def owner_of(scope: Scope) -> known_keys.Owner | None:
    """Return the owner of the request's key. Keys that this process has not yet accepted share the owner None."""
    for name, value in scope["headers"]:
        if name == b"authorization":
            return known_keys.owner_of(value.rpartition(b" ")[2].decode("latin-1"))
    return None


def needs_key(scope: Scope) -> bool:
    path: str = scope["path"]
    return path.startswith("/api/v1/") or path in MCP_PATHS or path == replies.PATH


def asks_to_wait(scope: Scope) -> bool:
    return bool(_WAIT.search(scope["query_string"]))


def only_checks_key(scope: Scope) -> bool:
    """Return whether this POST writes nothing. Django sees /mcp only to check the key; its tools then call the API."""
    return scope["path"] in MCP_PATHS or scope.get(ADMISSION) == "asking"
