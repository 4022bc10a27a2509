"""Comments on lines of an artifact. They come with a verdict, and the agent gets them with the outcome."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from decisions.cards.kinds import CARD_KINDS, function
from decisions.cards.storage import verdicts_on
from decisions.models import Review
from handoffs.actors import Actor
from handoffs.compare.patches import PatchLine, read_patch
from handoffs.document import Artifact
from handoffs.errors import Invalid
from handoffs.text import listed, shorten

MOST_COMMENTS = 200
MAX_TEXT = 5_000
MAX_QUOTE = 500
IN_PLACE_OF_A_REASON = "See the reviewer's comments."
Comment = dict[str, Any]


def resolve(review: Review, comments: Sequence[Comment], *, by: Actor) -> list[Comment]:
    """Check each `{artifact, line, text}` against the card, and add the line that it quotes and who wrote it."""
    if len(comments) > MOST_COMMENTS:
        message = f"There are {len(comments):,} comments, and a verdict takes at most {MOST_COMMENTS}."
        raise Invalid("too_many_comments", message, field="comments")
    artifacts: list[Artifact] = function(CARD_KINDS[review.kind].artifacts)(review)
    read = cache(lambda content: list(read_patch(content)))
    resolved = []
    for index, comment in enumerate(comments):
        place = f"comments[{index}]"
        artifact = _find(artifacts, comment["artifact"], place)
        line = _line(read(artifact.content), comment["line"], artifact, place)
        if not 0 < len(comment["text"]) <= MAX_TEXT:
            message = f"The comment on line {line.number} of {shorten(artifact.path)} needs from 1 to {MAX_TEXT:,} "
            raise Invalid(
                "bad_comment", f"{message}characters, and has {len(comment['text']):,}.", field=f"{place}.text"
            )
        found = {"artifact": artifact.path, "line": line.number, "text": comment["text"]}
        found |= {"quote": line.text if len(line.text) <= MAX_QUOTE else f"{line.text[:MAX_QUOTE]}…", "by": by.name}
        if file_line := line.new or line.old:
            found |= {"file": line.file or artifact.path, "file_line": file_line}
        resolved.append(found)
    return resolved


def _find(artifacts: list[Artifact], wanted: str | int, place: str) -> Artifact:
    """Find an artifact by its path or, since two may share a path, by its index."""
    found = [each for index, each in enumerate(artifacts) if wanted in (each.path, index)]
    if not found:
        names = listed([shorten(each.path) for each in artifacts[:10]])
        choices = f"It has {names}." if artifacts else "It has none."
        message = f"This card has no artifact “{shorten(str(wanted))}” to comment on. {choices}"
        raise Invalid("unknown_artifact", message, field=f"{place}.artifact")
    return next((each for each in found if each.content), found[0])


def _line(lines: list[PatchLine], number: int, artifact: Artifact, place: str) -> PatchLine:
    if not 1 <= number <= len(lines):
        extent = f"Its lines are 1 to {len(lines):,}." if lines else "It was sent without any text."
        raise Invalid("unknown_line", f"{shorten(artifact.path)} has no line {number}. {extent}", field=f"{place}.line")
    return lines[number - 1]


def for_outcome(review: Review, verdict: str, own: Sequence[Comment]) -> list[Comment]:
    """Return the comments that go to the agent when this verdict settles the card: those of all who settled it."""
    if len(review.settled_by) < 2:
        return list(own)
    counted = [each for each in verdicts_on(review) if (each.verdict, each.digest) == (verdict, review.digest)]
    counted = [each for each in counted if each.actor["name"] in review.settled_by]
    return [comment for each in counted for comment in each.detail.get("comments", ())]


def artifacts_of_handoff(review: Review) -> list[Artifact]:
    assert review.handoff is not None
    return review.handoff.doc.artifacts


def artifacts_of_signoff(review: Review) -> list[Artifact]:
    assert review.task is not None
    named = review.detail["artifacts"]
    handoffs = {str(each.pk): each for each in review.task.handoffs.filter(pk__in={row["handoff"] for row in named})}
    return [handoffs[row["handoff"]].doc.artifacts[row["index"]] for row in named]
