"""The SDK's input and output items as entries of `run.context`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from agents.handoffs import get_conversation_history_wrappers

from handrail_client.context import entry, not_among, text_in
from handrail_client.records import Json


def entries_in(items: Iterable[Any], tool_names: Mapping[str, str], agent: str = "") -> Iterator[Json]:
    """Messages and tools' results. `tool_names` has the tools of earlier calls by id, and `agent` is who speaks."""
    names = dict(tool_names)
    for each in items:
        item = each if isinstance(each, Mapping) else each.model_dump()
        kind, role = item.get("type") or "message", item.get("role")
        if kind in ("function_call", "custom_tool_call"):
            names[item["call_id"]] = item["name"]
        elif kind in ("function_call_output", "custom_tool_call_output", "mcp_call"):
            yield entry("tool", text_in(item.get("output")), item.get("name") or names.get(item.get("call_id", "")))
        elif kind == "message" and role == "user":
            yield entry("user", text_in(item["content"]))
        elif kind == "message" and role == "assistant" and not _is_nested_history(text := text_in(item["content"])):
            yield entry("assistant", text, agent)


def continued(earlier: list[Json], entries: list[Json]) -> list[Json]:
    """The whole conversation, when a model is given only its newest part, as with `previous_response_id`."""
    if any(each["role"] == "user" for each in entries):
        return entries
    return [*earlier, *not_among(earlier, entries)]


def _is_nested_history(text: str) -> bool:
    """`nest_handoff_history` makes one message of all earlier items, with their system prompts and reasoning."""
    return all(mark in text for mark in get_conversation_history_wrappers())
