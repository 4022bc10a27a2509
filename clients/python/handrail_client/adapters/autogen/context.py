"""What an agent's model was given, as entries of `run.context`."""

from collections.abc import Collection, Iterable, Iterator

from autogen_core.models import AssistantMessage, FunctionExecutionResultMessage, LLMMessage, UserMessage

from handrail_client.context import entry, text_in
from handrail_client.records import Json


def entries_in(messages: Iterable[LLMMessage], agent: str, users: Collection[str]) -> Iterator[Json]:
    for message in messages:
        if isinstance(message, FunctionExecutionResultMessage):
            yield from (entry("tool", result.content, result.name) for result in message.content)
        elif isinstance(message, UserMessage) and message.source in users:
            yield entry("user", text_in(message.content))
        elif isinstance(message, UserMessage):
            yield entry("assistant", text_in(message.content), message.source)
        # What other agents say arrives as a `UserMessage`. Their `AssistantMessage` comes with a handoff, and its text
        # is their hidden reasoning.
        elif isinstance(message, AssistantMessage) and message.source == agent and isinstance(message.content, str):
            yield entry("assistant", message.content, agent)
