"""What the pane beside the list shows for a group of like cards, and for a flood."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from decisions.cards.placing import asker_of
from decisions.models import Review, ReviewState
from handoffs.db.compiled_queries import IsAmong, Param
from handoffs.db.joined_rows import JoinedQuery
from handoffs.models import Project
from handoffs.pauses import Pause
from handoffs.text import shorten
from handrail.pages.inbox import rows
from handrail.pages.inbox.queue import Filters, Waiting, listed
from handrail.pages.inbox.row_warnings import warnings_of
from handrail.pages.inbox.table import Line, table_of
from handrail.web.auth import CurrentUser
from handrail.web.links import flood_path

TABLE_LENGTH = 25
KINDS_IN_A_FLOOD = 10
NOT_WHOLE = "part"  # marks the choice of a row that can be rejected from the table, but not approved
_SHOWN = (
    *("project", "seq", "kind", "state", "title", "why", "detail", "digest", "edit", "needs", "agent", "likeness"),
    *("allows_self_approval", "submitters", "assignee__username", "task__ref", "task__erased_at", "task__project"),
    "task__pruned_seq",
    *(f"handoff__{name}" for name in ("project", "task", "number", "seq", "kind", "sender", "receiver", "status")),
    *(
        f"handoff__{name}"
        for name in ("observed", "created_at", "document", "flags", "stored_terms", "operation_state")
    ),
)
_CARDS = JoinedQuery(lambda: Review.objects.filter(IsAmong("seq", "seqs"), project=Param("project")), *_SHOWN)


@dataclass(frozen=True)
class Entry:
    card: Review
    line: Line
    warnings: list[str]

    @cached_property
    def choice(self) -> str:
        """What its checkbox sends. With the digest, a verdict covers the card only as the table showed it."""
        return f"{self.card.pk}:{self.card.digest}" + ("" if self.line.is_whole else f":{NOT_WHOLE}")

    @property
    def is_plain(self) -> bool:
        return self.line.is_whole and not self.line.has_hidden_characters and not self.warnings

    @property
    def latest_message(self) -> str:
        turns = self.card.handoff.document.get("run", {}).get("context", []) if self.card.handoff else []
        return next((shorten(turn["text"], 160) for turn in reversed(turns) if turn.get("role") == "user"), "")


@dataclass(frozen=True)
class Section:
    title: str
    entries: list[Entry]
    program: str = ""
    is_chosen_whole: bool = False  # whether one checkbox chooses all its rows


def group_pane(
    project: Project, members: list[Waiting], current_user: CurrentUser, filters: Filters, *, agent: str, start: int
) -> dict[str, Any] | None:
    start = min(start, max(len(members) - 1, 0)) // TABLE_LENGTH * TABLE_LENGTH
    if not (cards := _open_cards(project, members[start : start + TABLE_LENGTH])):
        return None
    documents = [{**card.handoff.document, **card.edit, "why": card.why} for card in cards if card.handoff]
    table = table_of(documents, first=cards[0].detail.get("show", ()))
    entries = list(map(Entry, cards, table.lines, warnings_of(cards, current_user)))
    sections = _sections(entries)
    address = filters.added_to(rows.group_path(cards[0], agent))
    return {
        "template": "inbox/group.html",
        "first": cards[0],
        "row_ids": [rows.row_id(cards[0], "flood" if agent else "group")],
        "subject": rows.subject_of(cards[0]),
        "size": len(members),
        "start": start,
        "end": start + len(cards),
        "table": table,
        "sections": sections,
        "has_all": any(section.is_chosen_whole for section in sections),
        "address": address,
        "with_more": address + ("&" if "?" in address else "?"),
        "shown_seq": max(seq for _, seq, _, _ in members),
    }


def _open_cards(project: Project, members: list[Waiting]) -> list[Review]:
    # The card and its handoff are read in one statement, so the digest is that of the values that the row shows.
    cards = _CARDS.all(project=project, seqs=[seq for _, seq, _, _ in members])
    found = {card.seq: card for card in cards if card.state == ReviewState.OPEN}
    for card in found.values():
        assert card.task is not None
        assert card.handoff is not None
        card.project = card.task.project = card.handoff.project = project
        card.handoff.task = card.task
    return [found[seq] for _, seq, _, _ in members if seq in found]


def _sections(entries: list[Entry]) -> list[Section]:
    """Put first what needs a look. Commands are chosen together only if they run the same program."""
    plain = [entry for entry in entries if entry.is_plain]
    programs = Counter(entry.line.program for entry in plain)
    sections = [Section("Look at each of these", [entry for entry in entries if not entry.is_plain])]
    sections += [
        Section("", [entry for entry in plain if entry.line.program == program], program or "", is_chosen_whole=True)
        for program, size in programs.most_common()
        if program is None or (program and size > 1)
    ]
    alone = [
        each for each in plain if each.line.program == "" or (each.line.program and programs[each.line.program] == 1)
    ]
    return [section for section in (*sections, Section("Other commands", alone)) if section.entries]


def flood_pane(project: Project, members: list[Waiting], current_user: CurrentUser) -> dict[str, Any] | None:
    """`project` must have been read before `members`, so that every card up to its last event is among them."""
    members = [card for card in members if card[1] <= project.last_seq]
    kinds: rows.Folded = {}
    for card in members:
        kinds.setdefault((project.pk, "group", card[3]), []).append(card)
    largest = sorted((key for key in kinds if key[2]), key=lambda key: -len(kinds[key]))[:KINDS_IN_A_FLOOD]
    if not (first := next(iter(listed(members[:1], current_user).values()), None)):
        return None
    groups, address = rows.load(kinds, largest, current_user), flood_path(project, first.agent)
    return {
        "template": "inbox/flood.html",
        "first": first,
        "row_ids": [rows.row_id(first, "flood")],
        "agent": asker_of(first),
        "size": len(members),
        "groups": groups,
        "ungrouped": len(members) - sum(group.size for group in groups),
        "is_being_rejected": rows.Row("flood", first, len(members)).is_being_rejected,
        "pause": _pause_of(project, first.agent),
        "address": address,
        "with_more": f"{address}&",
        "shown_seq": project.last_seq,
    }


def _pause_of(project: Project, agent: str) -> Pause | None:
    return next((pause for pause in project.standing_pauses if pause.covers(task="", agents=[agent])), None)
