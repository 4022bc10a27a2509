"""Turns a page of events into timeline entries."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from handoffs.contracts.values import in_words
from handoffs.digests import same_json
from handoffs.document import Kind
from handoffs.events import describe_on_timeline
from handoffs.flags import is_long_run, is_repetition, label_of, level_of
from handoffs.models import Event, Handoff, Task
from handoffs.text import shorten
from handrail.pages.timeline.lanes import Lanes, drawn
from handrail.pages.timeline.pairs import Pair, pairs_of
from handrail.web.labels import Label, status_label


@dataclass
class Entry:
    event: Event
    label: Label
    in_loop: bool = False
    marked: bool = False

    # Set if the entry is a handoff.
    handoff: Handoff | None = None
    mark: str = ""
    pair: Pair | None = None
    edits: Sequence[str] = ()  # what people allowed in place of what was asked
    is_inferred: bool = False  # from a trace in which no span named the receiver

    # Set for any other entry.
    text: str = ""
    quote: str = ""
    about: Handoff | None = None

    is_fold = False

    @property
    def anchor(self) -> str:
        return f"handoff-{self.handoff.number}" if self.handoff else f"event-{self.event.seq}"

    @property
    def flags(self) -> dict[str, str]:
        """The title of each kind of warning, with its messages. A long run is left out, since it has its own entry."""
        found: dict[str, str] = {}
        for flag in self.handoff.warnings if self.handoff else ():
            if not is_long_run(flag):
                title = label_of(flag)
                found[title] = f"{found.get(title, '')} {flag.get('message', '')}".strip()
        return found

    @property
    def loop_count(self) -> str:
        """The message of a plain count that work which advances has reached."""
        counts = [flag for flag in self.handoff.flags if is_repetition(flag)] if self.handoff else []
        return next((flag["message"] for flag in counts if level_of(flag) == "info"), "")

    @property
    def is_timed(self) -> bool:
        """Whether the entry has a real time. An observed handoff that gave none has only the time of its import."""
        return not (self.handoff and self.handoff.observed and self.handoff.occurred_at == self.handoff.created_at)

    @property
    def decision_ref(self) -> str:
        return str(self.event.data.get("ref", "")) if self.event.type.startswith("decision.") else ""


def entries_of(task: Task, events: Sequence[Event], marked: Event | None) -> tuple[list[Entry], Lanes]:
    received = [event.handoff_id for event in events if event.type == "handoff.received" and event.handoff_id]
    # Query by primary key alone, here and below. Given the task too, SQLite would scan all of its handoffs.
    handoffs = Handoff.objects.defer("document", "stored_terms", "attempts").in_bulk(received)
    shown = [handoffs[pk] for pk in received]
    named = {event.handoff_id for event in events} | {handoff.closes for handoff in shown}
    elsewhere = [pk for pk in named if pk and pk not in handoffs]
    numbered = handoffs | Handoff.objects.only("number", "headline").in_bulk(elsewhere)
    lanes, pairs, edits, looping = Lanes(task.agents, shown), pairs_of(shown, numbered), _edits(shown), _looping(shown)

    inferred = _inferred(shown)

    entries: list[Entry] = []
    number = 0
    for event in events:
        about = numbered.get(event.handoff_id) if event.handoff_id else None
        if about and event.type == "handoff.received":
            about.task, number = task, about.number
            entry = Entry(event, status_label(about), number in looping, handoff=about, mark=drawn(lanes.hop(about)))
            entry.pair, entry.edits = pairs.get(about.pk), edits.get(about.pk, ())
            entry.is_inferred = about.pk in inferred
        elif words := describe_on_timeline(event, about.number if about else None):
            if event != marked and entries and _already_shows(entries[-1], event, words.handoff_status):
                continue
            in_loop = {number, number + 1} <= looping
            entry = Entry(
                event, Label(*words.tag), in_loop, text=words.text.sentence, quote=words.text.quote, about=about
            )
        else:
            continue
        entry.marked = event == marked
        entries.append(entry)
    return entries, lanes


def _already_shows(previous: Entry, event: Event, status: str) -> bool:
    """Whether the entry just above is the handoff to which this event gave `status`, and so shows it already."""
    handoff = previous.handoff
    return handoff is not None and handoff.pk == event.handoff_id and handoff.status == status


def _edits(handoffs: Sequence[Handoff]) -> dict[UUID, list[str]]:
    outcomes = {handoff.pk: handoff.outcome for handoff in handoffs if (handoff.outcome or {}).get("edited")}
    return {
        pk: [
            shorten(in_words(outcomes[pk].get(name)), 300)
            for name, unsaid in (("allowed_next_action", ""), ("arguments", None))
            if not same_json(outcomes[pk].get(name, unsaid), document.get(name, unsaid))
        ]
        for pk, document in Handoff.objects.filter(pk__in=outcomes).values_list("pk", "document")
    }


def _inferred(handoffs: Sequence[Handoff]) -> set[UUID]:
    """Return the handoffs whose receiver was inferred. Only traced transfers can be, so only they are loaded."""
    traced = [each.pk for each in handoffs if each.observed and each.trace_id and each.kind == Kind.TRANSFER]
    documents = Handoff.objects.filter(pk__in=traced).values_list("pk", "document")
    return {pk for pk, document in documents if document.get("run", {}).get("fields", {}).get("inferred") is True}


def _looping(handoffs: Sequence[Handoff]) -> set[int]:
    """Return the numbers of the handoffs in each loop, from its first to the flagged one. A long run is not a loop."""
    spans = [
        (flag["first"], handoff.number)
        for handoff in handoffs
        for flag in handoff.warnings
        if is_repetition(flag) and "first" in flag
    ]
    return {handoff.number for handoff in handoffs if any(a <= handoff.number <= b for a, b in spans)}
