"""AutoGen AgentChat: `team = connect(Swarm([researcher, drafter]), task="SUP-1", tools=["refund"])`."""

from handrail_client.adapters.autogen.connecting import connect, finish
from handrail_client.adapters.autogen.pausing import waiting

__all__ = ["connect", "finish", "waiting"]
