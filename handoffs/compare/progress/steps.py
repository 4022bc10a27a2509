"""A step is what is remembered of one handoff in order to judge later ones. Its size is bounded."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from handoffs.compare.progress.cues import Tone, tone_of
from handoffs.compare.progress.marks import LONGEST, MOST, identifiers, mark, marks, sentences, steady, stems, unseen
from handoffs.document import Document, Kind
from handoffs.text import words

_OPENING = 240  # an agent says how a job went at the start, and what follows may be any text that it found
_SHARE_DONE = re.compile(r"\d[\d.]* ?%|\b\d+ ?(?:/|of) ?\d+\b")


class Gain(IntEnum):
    """What a handoff shows about the work."""

    SETBACK = -2  # the job came back undone
    NONE = -1
    UNCLEAR = 0
    SOME = 1
    CLEAR = 2


@dataclass
class Step:
    """Texts are held as marks. A task stores these fields in this order; see `Trail`."""

    number: int
    kind: str
    sender: str
    receiver: str

    # What it says.
    whole: str = ""
    words: str = ""
    ask: str = ""  # the words of its next action
    report: str = ""  # its summary, as one mark
    opening: str = ""  # the words of the first sentence of its summary
    draft: str = ""  # its summary without a covering note, as one mark
    names: str = ""  # the identifiers in it
    subjects: str = ""  # those in its next action, or in the first sentence of a return
    outputs: str = ""  # one mark for each artifact, passed check and measure of how much is done
    claims: str = ""  # the words and identifiers of what it has completed or observed
    tone: int = Tone.NEUTRAL  # of its summary, or of its next action if it has none
    ask_tone: int = Tone.NEUTRAL

    # What was made of it when it arrived.
    gain: int = Gain.NONE
    has_result: bool = False  # it brings an output or a claim that is new
    is_fresh: bool = False  # nothing nearly the same has been sent on its route
    asks_anew: bool = False  # its next action is unlike the earlier ones on its route
    is_new_job: bool = False  # it names a new item, or brings a new version of a draft
    is_answer: bool = False  # it goes back to the agent that asked
    replies_to: int = 0  # the number of the request that its sender was acting on
    is_open: bool = False  # it is a request that its receiver has not yet acted on
    opens_turn: bool = False
    is_followed_by_work: bool = False  # an agent then made a tool call that was new
    swapped: str = ""  # the words that it put in place of others in the request before it
    # Each is a count that includes this step, and the number of the handoff at which the count began.
    repeats: tuple[int, int] = (0, 0)
    idle: tuple[int, int] = (0, 0)
    depth: tuple[int, int] = (0, 0)

    @property
    def is_request(self) -> bool:
        return self.kind in (Kind.TRANSFER, Kind.DELEGATION)

    @property
    def route(self) -> tuple[str, str]:
        return self.sender, self.receiver


@dataclass(frozen=True)
class Reading:
    """What one document says. Reading it needs nothing from its task, so it can be done before the project's lock."""

    step: Step  # with no number and no agents
    claims: list[list[str]]
    has_ended: bool  # a trace reports a delegation and its return in one handoff

    def as_step(self, number: int, sender: str, receiver: str) -> Step:
        step = Step(*vars(self.step).values())
        step.number, step.sender, step.receiver = number, sender, receiver
        # An agent's name can look like an identifier, but it names no item of work.
        agents = f"{mark(sender.casefold())} {mark(receiver.casefold())}"
        step.names, step.subjects = " ".join(unseen(step.names, agents)), " ".join(unseen(step.subjects, agents))
        return step


def read(document: Document) -> Reading | None:
    """Return None for an action, which is counted as a call and not as a step."""
    if document.kind == Kind.ACTION:
        return None
    claims = _claims(document)
    return Reading(_step(document, claims), claims, bool(document.run.fields.keys() & {"returned_at", "failed_at"}))


def _step(document: Document, claims: Sequence[Sequence[str]]) -> Step:
    asked, reported = document.allowed_next_action, document.summary or document.reason or document.text
    ask, report = steady(asked, keep_random_ids=True), steady(reported)
    # Artifacts are judged by their content, below, so that a new file name is not taken for a new item.
    bare = document.model_copy(update={"artifacts": []}) if document.artifacts else document
    rest = [text for text in bare.content() if text not in (asked, reported)]
    parts = [ask, report, steady("\n".join(rest)[:LONGEST])]
    said, opening = "\n".join(parts).strip(), next(iter(sentences(report[:_OPENING])), "")
    texts = {*parts, opening}
    stems_of, names_in = {text: stems(text) for text in texts}, {text: identifiers(text) for text in texts}
    subjects = names_in[opening if document.kind == Kind.RETURN else ask or opening]
    return Step(
        number=0,
        kind=document.kind.value,
        sender="",
        receiver="",
        whole=said and mark(" ".join(said.casefold().split())),
        words=marks([stem for part in parts for stem in stems_of[part]]),
        ask=marks(stems_of[ask]),
        report=report.strip() and mark(" ".join(report.casefold().split())),
        opening=marks(stems_of[opening]),
        draft=_draft(report),
        names=marks(name for part in parts for name in names_in[part]),
        subjects=marks(subjects),
        outputs=marks(_outputs(document, opening)),
        claims=marks(word for claim in claims for word in claim),
        tone=tone_of(reported[:_OPENING]) if reported else _tone_of_ask(asked),
        ask_tone=tone_of(asked[:_OPENING]) if reported else Tone.NEUTRAL,
    )


def _tone_of_ask(asked: str) -> Tone:
    """In an instruction, a word such as "completed" describes the job. Only a few words can stand for a report."""
    tone = tone_of(asked[:_OPENING])
    return Tone.NEUTRAL if tone == Tone.DONE and len(stems(asked)) > 2 else tone


def _claims(document: Document) -> list[list[str]]:
    """Return the words of each thing that the sender says it has done or found, the latest first."""
    texts = [
        *document.completed,
        *(item.finding for item in document.observations),
        *(
            f"{item.path} {item.summary}"
            for item in document.artifacts
            if not (item.content or item.sha256 or item.file)
        ),
    ]
    latest = [text[:_OPENING] for text in texts[:-9:-1]]
    kept = [steady(text) for text in latest if tone_of(text) != Tone.AGAIN]
    return [[*stems(text), *(f"#{name}" for name in identifiers(text))] or words(text) for text in kept]


def _outputs(document: Document, opening: str) -> Iterator[str]:
    yield from _SHARE_DONE.findall(opening)
    for artifact in document.artifacts[-MOST // 2 :]:
        # The path is left out, since the same content under a new name is nothing new.
        if version := artifact.content or artifact.sha256 or artifact.file:
            yield steady(version) if artifact.content else version
    yield from (steady(check.claim) for check in document.checks[::-1][:MOST] if check.result == "passed")


def _draft(report: str) -> str:
    """A long text is taken without its first and last parts, where an agent puts a covering note or an excuse."""
    note, _, below = report.partition("\n\n")
    if len(below) > len(note):
        parts = sentences(below)
        return mark(" ".join(parts[:-1] if len(parts) > 2 else parts))
    parts = sentences(report)
    return mark(" ".join(parts[1:-1] if len(parts) > 2 else parts)) if parts else ""
