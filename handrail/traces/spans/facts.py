"""What a span says about agents, whichever convention it follows. It holds names and ids, never content."""

from dataclasses import dataclass, field
from typing import Any

AGENT, TOOL, TRANSFER = "agent", "tool", "transfer"

# A "sign" is a hint of a transfer that other spans must confirm. There are three kinds.
HANDOFF_CALL = "handoff call"  # a tool or span that is named like a handoff, and leaves the routing to the program
NAMES_AGENT = "names agent"  # a span that names a receiver, but may be an ordinary tool or a failed attempt
MESSAGE = "message"  # a workflow's message to one participant


@dataclass
class Facts:
    role: str = ""
    framework: str = ""  # empty if no convention is recognised
    agent: str = ""  # the agent that runs, or that calls the tool
    receivers: list[str] = field(default_factory=list)  # of a transfer, if it names them
    lower_cased: bool = False  # the receiver's name was taken from a tool name, which may have lost its capitals
    call_id: str = ""
    wraps: str = ""  # the one agent that this tool calls
    handed_to: bool = False  # this agent runs because of a transfer
    at_end: bool = False  # the transfer is this span's result
    sign: str = ""  # HANDOFF_CALL, NAMES_AGENT or MESSAGE
    intended: str = ""  # the receiver that a sign mentions, which may not be spelt as the agent is
    in_handoff_workflow: bool = False  # this is an agent's step in a workflow where agents pass the task on
    scope: str = ""  # the instrumentation that wrote the span
    failed: bool = False
    remote_parent: bool = False

    task_ref: str = ""
    turn_id: str = ""
    conversation: str = ""
    team: str = ""

    @property
    def may_transfer(self) -> bool:
        return self.role == TRANSFER or bool(self.sign or self.receivers)

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}
