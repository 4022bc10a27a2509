"""What a loop is, and the plain counts. `handoffs.compare.progress` judges whether the work advances."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from handoffs.document import Document
from handoffs.text import listed, overlap, words

NEARLY_THE_SAME = 0.8
INCOMPLETE_IN_A_ROW = 3
# Bounds on the work of one comparison, so that a task's 1,000th handoff costs what its 100th did.
WINDOW = 50
MAX_WORDS = 400


@dataclass(frozen=True)
class Limits:
    """The counts at which a task is considered to be in a loop. Zero turns a limit off."""

    repeats: int = 3
    transfers: int = 5
    unattended: int = 20


@dataclass(frozen=True)
class Counts:
    """The current counts, each of which includes the handoff that is being counted."""

    repeats: int = 0
    transfers: int = 0
    unattended: int = 0
    incomplete: int = 0
    depth: int = 0
    calls: int = 0


Cause = Literal["repeats", "transfers", "delegations", "depth", "calls", "incomplete", "unattended"]
# The most serious cause comes first. The last two never hold work back.
CAUSES: tuple[Cause, ...] = get_args(Cause)
HOLDING: tuple[Cause, ...] = CAUSES[:-2]


@dataclass(frozen=True)
class Loop:
    cause: Cause
    counts: Counts
    cycle: list[str]  # the agents in the loop, starting with the sender whose handoff was counted
    first: int  # `first` and `last` are the handoff numbers that the loop spans
    last: int
    holds: bool = False
    words: list[str] = field(default_factory=list)  # the words that keep being repeated
    quote: str = ""  # the shortest form of those words, or the tool's name, for the message
    is_stuck: bool = False  # the count is of rounds without progress, rather than of all transfers
    is_advancing: bool = False  # a plain count was reached by work that visibly advances, so nobody need look

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Loop":
        return cls(**{**data, "counts": Counts(**data["counts"])})

    @property
    def message(self) -> str:
        sender, receiver = self.cycle[0], self.cycle[1] if len(self.cycle) > 1 else "the next agent"
        counts, stuck = self.counts, " with no sign of progress" if self.is_stuck else ""
        fact = {
            "repeats": f"{sender} has sent {receiver} nearly the same thing {counts.repeats} times",
            "transfers": f"{sender} has passed the task to {receiver} {counts.transfers} times{stuck}",
            "delegations": f"{sender} has delegated to {receiver} {counts.transfers} times{stuck}",
            "depth": f"The work has been delegated {counts.depth} levels down from {sender}, and nothing has come back",
            "calls": f"{sender} has called {self.quote} with the same arguments {counts.calls} times",
            "incomplete": f"{sender} has sent {counts.incomplete} incomplete handoffs in a row",
            "unattended": f"{counts.unattended} handoffs have gone by with no person deciding anything",
        }[self.cause]
        return f"{fact}, but the work appears to advance." if self.is_advancing else f"{fact}."

    @property
    def sentence(self) -> str:
        """The message with the words that repeat, for the card."""
        if not self.quote or self.cause == "calls":
            return self.message
        return f"{self.message[:-1]}{', and keeps saying' if self.is_stuck else ':'} “{self.quote.rstrip('.')}”."

    @property
    def title(self) -> str:
        if self.cause == "incomplete":
            return f"{self.cycle[0]} cannot complete its handoff"
        if self.cause == "unattended":
            return "This task has run long without a person"
        if self.cause == "depth":
            return "A chain of delegations only gets deeper"
        if self.cause == "calls":
            return f"{self.cycle[0]} keeps making the same call"
        return f"{listed(self.cycle)} {'are' if len(self.cycle) > 1 else 'is'} going in circles"


def vocabulary(document: Document) -> str:
    """Return the distinct words of a handoff's content, in the form that is stored for later comparisons."""
    found = dict.fromkeys([word[:64] for word in words("\n".join(document.content()))])
    return " ".join(list(found)[:MAX_WORDS])


def alike(current: str, earlier: Sequence[str]) -> list[bool]:
    """For each earlier vocabulary, whether it is nearly the same as the current one."""
    own = frozenset(current.split() if earlier else ())
    return [overlap(own, frozenset(other.split())) >= NEARLY_THE_SAME for other in earlier]


def cause_of(counts: Counts, limits: Limits) -> Cause | None:
    """Return the most serious of the plain counts that has reached its limit."""
    plain: tuple[Cause, ...] = ("repeats", "transfers", "incomplete", "unattended")
    for cause in plain:
        limit = INCOMPLETE_IN_A_ROW if cause == "incomplete" else getattr(limits, cause)
        if limit and getattr(counts, cause) >= limit:
            return cause
    return None


def cycle(hops: Sequence[tuple[str, str]]) -> list[str]:
    """Return the agents in the loop's latest round. `hops` is (sender, receiver) pairs, ending with the counted one."""
    start = max((n for n, hop in enumerate(hops[:-1]) if hop == hops[-1]), default=len(hops) - 1)
    return list(dict.fromkeys(agent for hop in hops[start:] for agent in hop if agent))
