"""Reads LangGraph's spans, as OpenInference writes them.

Their span kind is unreliable: any tool, node or router with "agent" in its name has the kind AGENT.
"""

import re
from typing import Any

from handrail.traces.spans.facts import AGENT, TOOL, TRANSFER, Facts
from handrail.traces.spans.names import name, parsed
from handrail.traces.wire.requests import SentSpan

_NO_AGENTS = ("", "__start__", "__end__", "tools")
_MOST_RECEIVERS = 100


def read(span: SentSpan, metadata: dict[str, Any], facts: Facts) -> None:
    node, agent = name(metadata.get("langgraph_node")), name(metadata.get("lc_agent_name"))
    # `outer:id|inner:id` is the path of nodes through nested graphs.
    path = str(metadata.get("langgraph_checkpoint_ns", "")).split("|")
    outer = name(path[-2].partition(":")[0]) if len(path) > 1 else ""
    outer = "" if outer in _NO_AGENTS else outer
    if "tool.name" in span.attributes or span.attributes.get("openinference.span.kind") == "TOOL":
        facts.receivers = _tool_targets(span, metadata)
        facts.role, facts.call_id = TRANSFER if facts.receivers else TOOL, name(metadata.get("lc_tool_call_id"))
        facts.agent = name(outer, agent, node) if facts.receivers else name(agent, outer, node)
    elif agent and name(span.name) == agent and metadata.get("ls_integration") != "langgraph":
        facts.role, facts.agent = AGENT, agent
    elif node not in _NO_AGENTS and name(span.name) == node:
        # The nodes inside a prebuilt agent are its steps, not agents.
        if metadata.get("ls_integration") == "langchain_create_agent":
            return
        output = parsed(span.attributes.get("output.value"))
        commands = [command for command in _commands(output) if not _from_tool_node(command, output)]
        receivers = _targets(commands) or (_raised_targets(span) if outer else [])
        sender = node if commands and not commands[0].get("graph") else outer or node
        if receivers := [receiver for receiver in receivers if receiver != sender]:
            facts.role, facts.agent, facts.receivers, facts.at_end = TRANSFER, sender, receivers, True


def _tool_targets(span: SentSpan, metadata: dict[str, Any]) -> list[str]:
    text = span.attributes.get("output.value", "")
    if commands := _commands(parsed(text)):
        return _targets(commands)
    destination = name(metadata.get("__handoff_destination"))
    is_unseen = text in ("", "__REDACTED__") or text.startswith(('{"graph"', "Command("))
    tool = name(span.attributes.get("tool.name"), span.name)
    named = name(tool.removeprefix("transfer_to_")) if tool.startswith("transfer_to_") else ""
    return list(filter(None, [destination or named])) if is_unseen else []


def _commands(output: Any) -> list[dict[str, Any]]:
    items = output if isinstance(output, list) else [output]
    return [item for item in items if isinstance(item, dict) and {"goto", "update"} <= item.keys()]


def _from_tool_node(command: dict[str, Any], output: Any) -> bool:
    """Return whether a tool node is only relaying a tool's command, which the tool's own span has already shown."""
    messages = command["update"].get("messages") if isinstance(command["update"], dict) else None
    last = messages[-1] if isinstance(messages, list) and messages else None
    return isinstance(output, list) and isinstance(last, dict) and last.get("type") == "tool"


def _targets(commands: list[dict[str, Any]]) -> list[str]:
    found = []
    for command in commands:
        for target in command["goto"] if isinstance(command["goto"], list) else [command["goto"]]:
            if isinstance(target, dict):
                target = target.get("node")
            elif isinstance(target, str) and (send := re.match(r"Send\(node='([^']*)'", target)):
                target = send[1]
            found.append(name(target))
    return [target for target in found if target not in _NO_AGENTS][:_MOST_RECEIVERS]


def _raised_targets(span: SentSpan) -> list[str]:
    """Return the targets of a command for the parent graph, which a node raises as an exception."""
    for exception in span.exceptions:
        message = exception.get("exception.message", "")
        # A command that ends in a tool message came from a tool, and is only passing through this node.
        if exception.get("exception.type", "").endswith("ParentCommand") and "tool_call_id=" not in message[-400:]:
            return command_targets(message)
    return []


def command_targets(message: str) -> list[str]:
    """Read the destination from the text of a `ParentCommand` exception."""
    targets = [name(target) for target in re.findall(r"goto='([^']*)'\)$", message[-400:])]
    return [target for target in targets if target not in _NO_AGENTS]
