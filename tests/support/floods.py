import pytest

from decisions.cards import floods


@pytest.fixture
def small_floods(monkeypatch):
    """A flood starts at eight cards and ends below three, in this process."""
    monkeypatch.setattr(floods, "STARTS_AT", 8)
    monkeypatch.setattr(floods, "ENDS_BELOW", 3)


def flood(agent, count, *, start=0, sender="runaway", tool="mail"):
    return [agent.act(sender, tool, {"n": n}, task_ref=f"F-{n}") for n in range(start, start + count)]
