"""Folds away handoffs that repeat a round. The first round stays visible above the fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from handoffs.compare.loops import NEARLY_THE_SAME
from handoffs.document import Kind
from handoffs.models import Handoff, Status
from handoffs.models.handoffs import IN_FLIGHT
from handoffs.text import overlap, words
from handrail.pages.timeline.entries import Entry
from handrail.pages.timeline.lanes import Lanes

LONGEST_ROUND = 24  # twelve delegations with their returns


@dataclass(frozen=True)
class Fold:
    entries: Sequence[Entry]
    handoffs: Sequence[Handoff]
    round: Sequence[Handoff]  # the visible round that they repeat
    alike: bool
    span: tuple[str, str]

    is_fold = True

    @property
    def anchor(self) -> str:
        return f"fold-{self.handoffs[0].number}"

    @property
    def is_open(self) -> bool:
        return any(entry.marked for entry in self.entries)

    @property
    def in_loop(self) -> bool:
        return all(entry.in_loop for entry in self.entries)

    @property
    def title(self) -> str:
        times = len(self.handoffs) // len(self.round)
        rounds = f"{times} more round{'s' if times > 1 else ''}"
        # Don't say that the words are the same if they were erased or never captured.
        if not any(handoff.headline and handoff.fingerprint for handoff in self.handoffs):
            return rounds if len(self.round) > 1 else f"{times} more on the same route"
        if len(self.round) == 1:
            return f"{'The same' if self._is_exact else 'Nearly the same'} {self.round[0].kind} {times} more times"
        wording = (
            "word for word" if self._is_exact else "in nearly the same words" if self.alike else "in different words"
        )
        return f"{rounds}, {wording}"

    @property
    def routes(self) -> list[list[str]]:
        """The round as chains of agents. There is one chain if each handoff starts where the last one ended."""
        chains: list[list[str]] = []
        for handoff in self.round:
            if not chains or chains[-1][-1] != handoff.sender:
                chains.append([handoff.sender])
            chains[-1] += [handoff.receiver] if handoff.receiver else []
        return chains

    @property
    def flags(self) -> list[str]:
        return list(dict.fromkeys(title for entry in self.entries for title in entry.flags))

    @property
    def unreturned(self) -> int:
        return sum(handoff.awaits_return for handoff in self.handoffs)

    @property
    def _is_exact(self) -> bool:
        return all(h.fingerprint == self.round[n % len(self.round)].fingerprint for n, h in enumerate(self.handoffs))


def folded(entries: Sequence[Entry], lanes: Lanes) -> list[Entry | Fold]:
    rows: list[Entry | Fold] = []
    start = 0
    while start < len(entries):
        run = _handoffs_from(entries, start)
        lengths = range(1, min(LONGEST_ROUND, len(run) // 2) + 1)
        options = [(length, *_repeats(run, length)) for length in lengths]
        length, hidden, alike = max(options, key=lambda option: option[1], default=(1, 0, False))
        if not hidden:
            rows.append(entries[start])
            start += 1
            continue
        first, inside = run[:length], run[length : length + hidden]
        rows += entries[start : start + length]
        start += length
        rows.append(Fold(entries[start : start + hidden], inside, first, alike, lanes.span(first)))
        start += hidden
    return rows


def _handoffs_from(entries: Sequence[Entry], start: int) -> list[Handoff]:
    """Return the consecutive handoffs from `start`. Any other entry ends the run, so no fold hides a decision."""
    run = []
    for entry in entries[start:]:
        if not entry.handoff:
            break
        run.append(entry.handoff)
    return run


def _repeats(run: Sequence[Handoff], length: int) -> tuple[int, bool]:
    """Return how many handoffs to fold after a first round of this length, and whether their words repeat it."""
    end = length
    while end < len(run) and _adds_no_news(run[end], run[end % length]):
        end += 1
    end -= end % length
    same = next((n for n in range(length, end) if not _alike(run[n], run[n % length])), end)
    same -= same % length
    # Rounds with different words may be making progress, so the last one stays visible, and a few are not folded.
    if same < end - length and end >= 4 * length and _is_cycle(run[:length]):
        return end - 2 * length, False
    return (same - length if same - length > 1 else 0), True


def _is_cycle(hops: Sequence[Handoff]) -> bool:
    return len(hops) > 1 and all(one.receiver == other.sender for one, other in pairwise([*hops, hops[0]]))


def _adds_no_news(handoff: Handoff, first: Handoff) -> bool:
    if any(getattr(handoff, name) != getattr(first, name) for name in ("sender", "receiver", "kind", "status")):
        return False
    waits = handoff.status == Status.PENDING or handoff.operation_state in IN_FLIGHT
    waits = waits or (handoff.awaits_return and not handoff.observed)
    by_people = bool(handoff.loop_answer) or (handoff.outcome or {}).get("by") == "people"
    return not waits and not by_people and handoff.problems == first.problems and _flags(handoff) <= _flags(first)


def _flags(handoff: Handoff) -> set[tuple[str, str]]:
    # A loop's message holds a count, which differs each time.
    return {(flag["code"], flag.get("cause") or flag.get("message", "")) for flag in handoff.warnings}


def _alike(handoff: Handoff, first: Handoff) -> bool:
    if handoff.fingerprint == first.fingerprint:
        return True
    # Actions must match exactly, because one changed digit makes a different action.
    return handoff.kind != Kind.ACTION and overlap(_words(handoff), _words(first)) >= NEARLY_THE_SAME


def _words(handoff: Handoff) -> frozenset[str]:
    return frozenset(handoff.vocabulary.split() or words(handoff.headline))
