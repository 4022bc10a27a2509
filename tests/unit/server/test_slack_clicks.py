import threading

from handrail.slack import interactions
from handrail.slack.interactions import Interactions

CLICK = {
    "type": "block_actions",
    "user": {"id": "U1", "team_id": "T1"},
    "actions": [{"action_id": "approve"}],
    "trigger_id": "1",
}


def test_a_click_that_finds_the_queue_full_is_not_acknowledged(monkeypatch):
    released, handled, acknowledged = threading.Event(), [], []
    monkeypatch.setattr(interactions, "MOST_UNFINISHED", 3)
    monkeypatch.setattr(Interactions, "_run", lambda *_: handled.append(released.wait(30)))
    receiver = Interactions(None, on_change=None)

    for _ in range(5):
        receiver.receive("interactive", CLICK, acknowledged.append)
    released.set()
    receiver.close()

    assert len(acknowledged) == len(handled) == 3
    assert receiver._room.acquire(blocking=False)
