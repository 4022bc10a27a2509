"""Recognises a request that was sent back and has returned."""

from difflib import SequenceMatcher

from handoffs.actions.identifiers import Identifier, Role, conflicts, identifiers_of, is_code
from handoffs.db.compiled_queries import CompiledQuery, Param
from handoffs.document import Kind
from handoffs.models import Handoff, Status
from handoffs.text import fold, words

MOST_ROUNDS_READ = 20
_LATEST = CompiledQuery(
    lambda: Handoff.objects.filter(
        task=Param("task"), status=Param("status"), kind=Param("kind"), number__lt=Param("before")
    ).order_by("-number")[:MOST_ROUNDS_READ]
)


def previous_round(handoff: Handoff) -> Handoff | None:
    """Return the rejected request that this one is a new version of, if there is one.

    It is the same agent's latest request of this kind, on this task, about the same thing. It must have been rejected
    before this one arrived, and no version may have been approved in between.
    """
    if handoff.observed or handoff.kind == Kind.NOTE or handoff.number == 1 or handoff.is_erased:
        return None
    rejected = next((each for each in _latest(handoff, Status.REJECTED) if _is_version_of(handoff, each)), None)
    if rejected is None:
        return None
    since = (each for each in _latest(handoff, Status.APPROVED) if each.number > rejected.number)
    return None if any(_is_version_of(each, rejected) for each in since) else rejected


def _latest(handoff: Handoff, status: Status) -> list[Handoff]:
    return _LATEST.all(task=handoff.task, status=status.value, kind=handoff.kind, before=handoff.number)


def _is_version_of(new: Handoff, old: Handoff) -> bool:
    if old.is_erased or new.sender != old.sender or old.settled_at is None or old.settled_at > new.created_at:
        return False
    if new.kind == Kind.ACTION:
        return _is_same_action(new, old)
    # A task has one next owner, whoever that is. But an agent can have several parts of it delegated at once.
    return new.kind == Kind.TRANSFER or new.receiver == old.receiver or _asked_for(old, new.receiver)


def _is_same_action(new: Handoff, old: Handoff) -> bool:
    before, after = identifiers_of(old.doc.arguments), identifiers_of(new.doc.arguments)
    if files := _files(before) and _files(after):
        # A coding agent may come back with another tool, such as Write after Edit.
        return bool(files & _files(before))
    if new.doc.tool != old.doc.tool:
        return False
    if paths := _diffed(old) and _diffed(new):
        return bool(paths & _diffed(old))
    shared = max((each.role for each in set(before) & set(after) if each.identifies), default=Role.SETTING)
    for changed in conflicts(before, after):
        if is_code(changed.argument):
            if not any(_is_reworded(each, changed) for each in before if each.name == changed.name):
                return False
        elif changed.role > shared and not _asked_for(old, changed.argument.text, changed.argument.noun):
            return False
    return True


def _files(identifiers: list[Identifier]) -> set[str]:
    return {each.value for each in identifiers if each.name == "file"}


def _diffed(handoff: Handoff) -> set[str]:
    return {artifact.path for artifact in handoff.doc.artifacts if artifact.type == "diff"}


def _is_reworded(old: Identifier, new: Identifier) -> bool:
    first, second = (words(each.argument.text[:2000]) for each in (old, new))
    return SequenceMatcher(None, first, second).ratio() >= 0.5


def _asked_for(rejected: Handoff, value: str, noun: str = "agent") -> bool:
    """Return whether the reason for the rejection names this new value, or says that the old one was wrong."""
    reason = f" {' '.join(words(rejected.outcome['reason']))} "
    return f" {' '.join(words(value))} " in reason or f" wrong {fold(noun)} " in reason
