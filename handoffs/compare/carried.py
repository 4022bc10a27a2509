"""Finds the constraints that a transfer has lost, changed or reworded since the transfer before it."""

from collections.abc import Iterator
from functools import cached_property

from handoffs.compare.drift import MOST_OF_A_KIND, Facts, Flag, difference_details, quoted
from handoffs.compare.matching import Statements
from handoffs.compare.meaning import differences, versions
from handoffs.compare.meaning.alignment import aligned
from handoffs.compare.meaning.kinds import Difference
from handoffs.compare.meaning.pairing import MOST_LOOKUPS, Successors
from handoffs.compare.meaning.reading import LONGEST
from handoffs.contracts.values import Values, in_words
from handoffs.parsing.scalars import fold_key

# `matching` overlooks these, because it drops "must" and "should", plurals, and whatever else a statement says.
_OVERLOOKED = (differences.revocation, differences.strength, differences.exceptions, differences.code_names)


def dropped_constraints(facts: Facts) -> Iterator[Flag]:
    if facts.previous is not None and set(facts.previous.constraints) != set(facts.constraints):
        comparison = _Comparison(facts)
        yield from comparison.not_repeated()
        yield from comparison.contradicted()


class _Comparison:
    def __init__(self, facts: Facts) -> None:
        assert facts.previous is not None
        self.facts, self.number, self.before = facts, facts.previous.number, facts.previous.constraints
        self.stated = {*facts.constraints}
        self.kept = [*facts.document.own_constraints(facts.constraints), *self._plain_fields()]
        self.certain = Statements(self.kept)
        self._earlier_texts = set(self.before)
        self.successors = Successors(text for text in self.kept if text not in self._earlier_texts)
        self.lookups = 0

    def _plain_fields(self) -> list[str]:
        """A contract's `name: value` also counts as carried if the document has a plain field of that name."""
        spellings = [text.partition(":")[0] for text in self.before if ":" in text]
        # Keep one spelling of each name, or a long value would be written out once for every spelling.
        values, names = Values(self.facts.document), {fold_key(name): name for name in spellings}.values()
        return [f"{name}: {in_words(value)}" for name in names if (value := values.get(name)) is not None]

    def not_repeated(self) -> Iterator[Flag]:
        own = set(self.kept)
        for text in dict.fromkeys(self.before):
            if text not in own and (first := self._first_wording(text)) and (flag := self._flag(text, first)):
                yield flag

    def contradicted(self) -> Iterator[Flag]:
        """A transfer can repeat a constraint, and take it back in the next line."""
        own = set(self.kept)
        for text in [text for text in self.before if text in own][:MOST_LOOKUPS]:
            found = self.successors.of(text, least_overlap=versions.BESIDE)
            if found and versions.contradicts(found) and self._first_wording(text):
                message = f"Handoff {self.number} said {quoted(text)}; this one also says {quoted(found.text)}."
                yield _changed(message, text, found.text, found.differences)

    def _flag(self, text: str, first: str) -> Flag | None:
        self.lookups += 1
        for wording in dict.fromkeys((text, first)):
            if (index := self.certain.find(wording)) is not None:
                now = self.kept[index]
                can_read = self.lookups <= MOST_LOOKUPS and max(len(wording), len(now)) <= LONGEST
                if can_read and (found := differences.found_by(_OVERLOOKED, aligned(wording, now))):
                    return self._changed_since(wording, now, found)
                return None if wording == text else self._changed_since(text, now, [])
        latest = self.successors.of(text)
        original = self.successors.of(first) if first != text else latest
        if original and not original.differences:
            return self._changed_since(text, original.text, [])
        if latest and not latest.differences and (drift := _drift(first, text, latest.text)):
            return self._changed_since(first, latest.text, drift)
        if latest:
            return self._changed_since(text, latest.text, latest.differences)
        if original:
            return self._changed_since(first, original.text, original.differences)
        return None if {text, first} & self.stated else self._unpaired(text)

    def _unpaired(self, text: str) -> Flag:
        """A statement that is too long to read, or a field with another value, may still have an obvious successor."""
        near = self.certain.nearest(text) if self.lookups <= MOST_OF_A_KIND else None
        if near is not None and self._earlier.find(self.kept[near]) is None:
            return self._changed_since(text, self.kept[near], [Difference("words", [], [])])
        message = f"Handoff {self.number} said {quoted(text)}; this one does not."
        return Flag("dropped_constraint", message, {"text": text, "how": "gone"})

    def _changed_since(self, text: str, now: str, found: list[Difference]) -> Flag:
        said = f"Handoff {self.number} said" if text in self._earlier_texts else "It was first stated as"
        return _changed(f"{said} {quoted(text)}; this one says {quoted(now)}.", text, now, found)

    def _first_wording(self, text: str) -> str | None:
        """Return the wording in which the task holds this constraint. One that a person has lifted is meant to go."""
        standing = self.facts.standing_constraints
        if standing is None:
            return text
        if (index := self._standing.find(text)) is not None:
            return standing[index]
        if self._lifted.find(text) is not None:
            return None
        found = self._known.of(text)
        if found is None:
            return text
        return None if found.texts[0] in self.facts.lifted_constraints else found.texts[0]

    @cached_property
    def _earlier(self) -> Statements:
        return Statements(self.before)

    @cached_property
    def _standing(self) -> Statements:
        return Statements(self.facts.standing_constraints or ())

    @cached_property
    def _lifted(self) -> Statements:
        return Statements(self.facts.lifted_constraints)

    @cached_property
    def _known(self) -> Successors:
        return Successors([*(self.facts.standing_constraints or ()), *self.facts.lifted_constraints])


def _drift(first: str, latest: str, now: str) -> list[Difference]:
    """Two rewordings can add up to a change, as "must" does that is first left out and then becomes "should"."""
    if first == latest or len(first) > LONGEST:
        return []
    known = {each.what for each in differences.found_by(differences.CERTAIN, aligned(first, latest))}
    return [each for each in differences.found_by(differences.CERTAIN, aligned(first, now)) if each.what not in known]


def _changed(message: str, text: str, now: str, found: list[Difference]) -> Flag:
    details = {"text": text, "how": "changed", **difference_details(now, found)}
    return Flag("dropped_constraint", message, details, "warning" if found else "info")
