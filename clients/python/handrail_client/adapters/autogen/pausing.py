"""A paused agent ends its turn with a marked `StopMessage`, at which its team stops."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from autogen_agentchat.base import TaskResult, TerminationCondition
from autogen_agentchat.messages import BaseAgentEvent, BaseChatMessage, StopMessage
from autogen_agentchat.teams import BaseGroupChat

_MARK = "handrail_waiting"


class Paused(Exception):
    """Leaves an agent's turn before any call in its model's reply has run."""

    def __init__(self, urls: list[str]) -> None:
        super().__init__(f"Waiting for a review at {' and '.join(urls)}")
        self.urls = urls

    def message(self, agent: str) -> StopMessage:
        return StopMessage(source=agent, content=str(self), metadata={_MARK: " ".join(self.urls)})


def is_pause(message: BaseAgentEvent | BaseChatMessage) -> bool:
    return isinstance(message, StopMessage) and _MARK in message.metadata


def waiting(result: TaskResult) -> list[str]:
    """The addresses of the handoffs for which this run has paused. Once they are settled, call `run()` again."""
    return [url for message in result.messages if is_pause(message) for url in message.metadata[_MARK].split()]


def resume_with_the_paused_speaker(team: BaseGroupChat, participants: Mapping[str, str]) -> None:
    """Left alone, a team would go on with its next speaker. `participants` maps each agent to the one that holds it."""
    make_factory = team._create_group_chat_manager_factory

    def factory_for(**options: Any) -> Callable[[], Any]:
        def make_manager() -> Any:
            manager: Any = make_factory(**options)()
            select = manager.select_speaker

            async def select_speaker(thread: Sequence[BaseAgentEvent | BaseChatMessage]) -> Any:
                return [participants[thread[-1].source]] if thread and is_pause(thread[-1]) else await select(thread)

            manager.select_speaker = select_speaker
            return manager

        return make_manager

    vars(team)["_create_group_chat_manager_factory"] = factory_for


class PauseTermination(TerminationCondition):
    def __init__(self) -> None:
        self._terminated = False

    @property
    def terminated(self) -> bool:
        return self._terminated

    async def __call__(self, messages: Sequence[BaseAgentEvent | BaseChatMessage]) -> StopMessage | None:
        for message in filter(is_pause, messages):
            self._terminated = True
            return StopMessage(source="handrail", content=message.to_text())
        return None

    async def reset(self) -> None:
        self._terminated = False
