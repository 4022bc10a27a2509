"""The actions that this process is running now.

Two calls can lead to one action, for example through an operation key. If the second started it while the first was
running, the server would put the action in doubt and ask a person. So the second waits, and gets the stored result.
"""

import threading
import time
from weakref import WeakValueDictionary

from handrail_client.flows import Flow, Sleep

# By then the server has asked a person about the attempt, unless the project has changed that limit.
LONGEST_WAIT = 600


class Claim:
    def __init__(self) -> None:
        self.is_released = False


# Weak, so that a claim also ends when its call is cancelled and never reports.
_claims: WeakValueDictionary[str, Claim] = WeakValueDictionary()
_lock = threading.Lock()


def claim(handoff_id: str) -> Flow[Claim]:
    ours, deadline = Claim(), time.monotonic() + LONGEST_WAIT
    while not _take(handoff_id, ours) and time.monotonic() < deadline:
        yield Sleep(0.02)
    return ours


def _take(handoff_id: str, ours: Claim) -> bool:
    with _lock:
        if (other := _claims.get(handoff_id)) and not other.is_released:
            return False
        _claims[handoff_id] = ours
        return True
