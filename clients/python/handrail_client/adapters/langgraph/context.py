"""A graph's messages as entries of `run.context`."""

from collections.abc import Iterable, Iterator

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from handrail_client.context import entry
from handrail_client.records import Json


def entries_in(messages: Iterable[BaseMessage]) -> Iterator[Json]:
    # A message's `text` leaves out its reasoning and its images.
    for message in messages:
        if isinstance(message, ToolMessage):
            yield entry("tool", str(message.text), message.name)
        elif isinstance(message, AIMessage):
            yield entry("assistant", str(message.text), message.name)
        elif isinstance(message, HumanMessage):
            # Middleware writes human messages too, such as a summary, and marks them.
            source = message.additional_kwargs.get("lc_source")
            yield entry("assistant" if source else "user", str(message.text), source or message.name)
