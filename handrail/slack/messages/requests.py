"""What a message says about a card's request, and whether that is the whole of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from decisions.cards.kinds import CARD_KINDS
from decisions.models import Review, ReviewKind
from decisions.policy import display
from handoffs.actions.arguments import flatten
from handoffs.document import Kind
from handoffs.flags import label_of
from handoffs.models import Handoff
from handoffs.text import HIDDEN, listed, revealed, shorten
from handrail.pages.cards.precedents import precedents_of
from handrail.pages.cards.rounds import previous_round
from handrail.pages.cards.totals import totals_of
from handrail.rendering.exact import exact_json, has_more_parts
from handrail.slack.messages.blocks import cut

# These keep a message within Slack's limits, and short enough to be read on a phone.
LONGEST_TITLE = 300
LONGEST_VALUE = 600
LONGEST_REQUEST = 2500
MOST_VALUES = 25
MOST_WARNINGS = 8
MOST_OPTIONS = 10

_TOO_LONG = "it is too long"
_NESTED = "it has nested values"
_DIFF = re.compile(r"^(?:@@ |diff --git |\*\*\* Begin Patch|--- .*\n\+\+\+ )", re.MULTILINE)
# A message shows these fields in other ways, or they only identify the request. It shows every other field as a fact.
_NOT_FACTS = ("kind", "task_ref", "from", "to", "tool", "arguments", "run", "occurred_at", "operation_key", "previous")
_LABELS = {
    "allowed_next_action": "Next action",
    "acceptance": "Done when",
    "decisions": "Says this was decided",
    "reason": "Why",
    "return_when": "Report back when",
    "fields": "Other fields",
    "constraints": "Constraint",
    "sources": "Source",
    "open_questions": "Open question",
    "observations": "Observed",
}
# In these lists an item's main text comes first, and its other values follow in brackets.
_MAIN_TEXTS = {"checks": "claim", "sources": "ref", "open_questions": "question", "observations": "finding"}
_CHECKS = {"passed": "Check passed", "failed": "Check failed", "not_performed": "Not checked"}


@dataclass
class Request:
    lead: str  # who asks for what
    arguments: list[str] = field(default_factory=list)
    facts: list[tuple[str, str]] = field(default_factory=list)  # each with its label
    warnings: list[str] = field(default_factory=list)
    context: list[tuple[str, str]] = field(default_factory=list)  # only its gist, as it is not part of the request
    gap: str = ""  # why this is not the whole request; it completes "because …"
    _room: int = LONGEST_REQUEST

    def note_gap(self, why: str) -> None:
        self.gap = self.gap or why

    def add_fact(self, label: str, text: str) -> None:
        if shown := self._fitted(text):
            self.facts.append((f"{label}:", shown))

    def add_argument(self, line: str) -> None:
        if shown := self._fitted(line):
            self.arguments.append(shown)

    def _fitted(self, text: str) -> str:
        """Return as much of the text as there is room for, and note a gap if that is not all of it."""
        has_room = self._room >= 40 and len(self.arguments) + len(self.facts) < MOST_VALUES
        text = revealed(text[: LONGEST_VALUE + 1])
        shown = cut(text, min(LONGEST_VALUE, self._room)) if has_room else ""
        self._room -= len(shown)
        if shown != text:
            self.note_gap(_TOO_LONG)
        return shown


def request_of(review: Review) -> Request:
    if review.kind == ReviewKind.HANDOFF and review.handoff:
        request = _handoff(review, review.handoff)
    elif review.kind == ReviewKind.QUESTION:
        request = _question(review)
    elif review.kind == ReviewKind.PROPOSAL:
        request = _proposal(review)
    else:
        request = Request(CARD_KINDS[review.kind].label, gap="this kind of card needs the evidence on its page")
    if review.task and review.task.goal and review.task.goal not in (text for _, text in request.facts):
        request.context.insert(0, ("The task’s goal:", shorten(review.task.goal, 200)))
    if len(request.warnings) > MOST_WARNINGS:
        request.note_gap(f"it has {len(request.warnings)} warnings")
    request.warnings = [shorten(warning, 300) for warning in request.warnings[:MOST_WARNINGS]]
    return request


def _handoff(review: Review, handoff: Handoff) -> Request:
    document, sender, receiver = handoff.doc.model_copy(update=review.edit), handoff.sender, handoff.receiver
    leads: dict[str, str] = {
        Kind.ACTION: f"{sender} asks to run {document.tool or 'an unnamed tool'}",
        Kind.TRANSFER: f"{sender} wants to hand over to {receiver or 'any agent that takes it'}",
        Kind.DELEGATION: f"{sender} wants to delegate to {receiver or 'any agent that takes it'}",
    }
    request = Request(leads.get(handoff.kind, f"{sender} reports back"), warnings=list(_warnings(review, handoff)))
    stated = {name: value for name, value in document.as_json().items() if name not in _NOT_FACTS}
    if review.edit:
        request.note_gap("a reviewer has edited it")
    if stated.pop("artifacts", None):
        request.note_gap("it has files, diffs or other artifacts")
    if stated.pop("text", None):
        request.note_gap("it has a whole note")
    if _has_hidden([stated, document.arguments, request.lead]):
        request.note_gap("it has hidden characters")
    if len(request.lead) > LONGEST_VALUE:
        request.note_gap(_TOO_LONG)
    if isinstance(document.arguments, dict):
        leading = [str(each.path[0]) for each in display.leading_arguments(handoff, review.detail, review.edit)]
        for name in list(dict.fromkeys([*leading, *document.arguments]))[: MOST_VALUES + 1]:
            request.add_argument(_named(name, document.arguments[name], request))
    elif document.arguments is not None:
        request.add_argument(_named("arguments", document.arguments, request))
    for name, value in stated.items():
        label = _LABELS.get(name, name.replace("_", " ").capitalize())
        for item in value[: MOST_VALUES + 1] if isinstance(value, list) else [value]:
            label = _CHECKS[item.pop("result")] if name == "checks" else label
            main = item.pop(_MAIN_TEXTS[name]) if name in _MAIN_TEXTS else ""
            rest = _in_words(item, request)
            request.add_fact(label, f"{main} ({rest})" if main and rest else main or rest)
    request.context = [
        (f"{shorten(turn.role or 'earlier', 20).capitalize()}:", shorten(turn.text, 200))
        for turn in document.run.context[-3:]
    ]
    return request


def _in_words(item: Any, request: Request) -> str:
    if not isinstance(item, dict):
        return str(item)
    # A check or a source keeps the keys that it has no place for under `fields`, which may be empty.
    values = [(name, value) for name, value in item.items() if (name, value) != ("fields", {})]
    return ", ".join(_named(name, value, request) for name, value in values[:LONGEST_VALUE])


def _named(name: str, value: Any, request: Request) -> str:
    """Write a value as JSON, which shows its type and keeps it on one line, so it cannot pass for two values."""
    shown_name = name if re.fullmatch(r"[\w.-]+", name) else exact_json(name)
    if isinstance(value, dict | list) and has_more_parts(value, 100):
        request.note_gap(_TOO_LONG)
        return f"{shown_name}: …"
    if any(each.is_private for each in flatten({name: value})):
        request.note_gap("it has a value that looks private")
        return f"{shown_name}: (not shown in Slack)"
    parts = value if isinstance(value, list) else [value]
    if any(isinstance(part, dict | list) and part for part in parts):
        request.note_gap(_NESTED)
    if any(isinstance(part, str) and _DIFF.search(part) for part in parts):
        request.note_gap("it has a diff")
    return f"{shown_name}: {exact_json(value, indented=False)}"


def _has_hidden(value: Any) -> bool:
    waiting = [value]
    while waiting:
        part = waiting.pop()
        if isinstance(part, dict):
            waiting += [*part, *part.values()]
        elif isinstance(part, list):
            waiting += part
        elif isinstance(part, str) and HIDDEN.search(part):
            return True
    return False


def _warnings(review: Review, handoff: Handoff) -> Iterator[str]:
    """Yield the warnings of the card's page. Those about other requests can change while the card does not."""
    earlier = previous_round(handoff)
    for total in totals_of(handoff, review):
        yield f"{total.sentence} {total.limit}"
    for alert in precedents_of(handoff, review.edit, last_round=earlier).get("alerts", ()):
        yield alert.text
    if earlier:
        yield f"An earlier version was rejected: {(earlier.outcome or {}).get('reason', '')}"
    beside = [name for name, place in handoff.obligations.found_in.items() if place not in ("arguments", "document")]
    if beside and handoff.kind == Kind.ACTION:
        yield f"The tool will not get {listed(beside)}, since it receives only the arguments."
    for flag in handoff.warnings:
        yield f"{label_of(flag)}: {flag['message']}"


def _question(review: Review) -> Request:
    question, options = review.detail["question"], review.detail["options"]
    request = Request(f"{review.detail['asked_by']} asks")
    if review.handoff_id:
        request.note_gap("it is about a readback, which its page compares with the handoff")
    if _has_hidden([question, options]):
        request.note_gap("it has hidden characters")
    if not _is_the_title(question, review):
        request.add_fact("Question", question)
    _add_options(request, options)
    return request


def _proposal(review: Review) -> Request:
    proposal = review.decision
    assert proposal is not None
    what, scope = "a rule" if proposal.rule else "a decision", "this task" if review.task else "the whole project"
    request = Request(f"{proposal.proposed_by['name']} proposes {what} for {scope}")
    if _has_hidden(proposal.text):
        request.note_gap("it has hidden characters")
    if proposal.options:
        request.note_gap("one of its options must be chosen")
    if not _is_the_title(proposal.text, review):
        request.add_fact(proposal.ref, proposal.text)
    if proposal.replaces:
        request.add_fact(f"It would replace {proposal.replaces.ref}", proposal.replaces.wording)
    _add_options(request, proposal.options)
    return request


def _is_the_title(text: str, review: Review) -> bool:
    return text == shorten(review.title, LONGEST_TITLE)


def _add_options(request: Request, options: list[str]) -> None:
    if len(options) > MOST_OPTIONS:
        request.note_gap(f"it has {len(options)} options")
    for number, option in enumerate(options[:MOST_OPTIONS], start=1):
        request.add_fact(f"Option {number}", option)
