"""Remembers whose each key is, so that the server can queue a request fairly without asking the database.

This decides only where a request waits. Django still authenticates every request.
"""

import threading
from collections import OrderedDict
from typing import NamedTuple

MOST_KEYS = 20_000


class Owner(NamedTuple):
    """Those who share a turn in the server's queues: the agents of one project, or one person's keys for it."""

    project_id: int
    person_id: int | None = None


_lock = threading.Lock()
# By Python's own hash of the key, which is cheap and keeps the secret out of this table.
_owners: OrderedDict[int, Owner] = OrderedDict()


def owner_of(token: str) -> Owner | None:
    return _owners.get(hash(token))


def remember(token: str, owner: Owner) -> None:
    if owner_of(token) != owner:
        with _lock:
            _owners[hash(token)] = owner
            if len(_owners) > MOST_KEYS:
                _owners.popitem(last=False)


def forget(token: str) -> None:
    with _lock:
        _owners.pop(hash(token), None)
