"""The form that every kind of card posts its verdict with, and the one that drafts a comment on a line."""

from typing import Any

from decisions.cards.kinds import CARD_KINDS, function
from decisions.models import Review
from decisions.reviews.verdicts import VerdictInput
from handoffs.credentials import remove_credentials
from handoffs.document import Artifact
from handoffs.errors import Invalid, Refused
from handoffs.parsing.json_text import read_json
from handoffs.parsing.text import storable
from handoffs.parsing.values import plain
from handrail.web.forms import Form, NameField, NumberField, PresenceField, SourceField, StringField, TextField
from handrail.web.line_drafts import Draft, as_json, read_drafts, version_of


class CardForm(Form):
    """Every form on a card carries the reviewer's unsent comments on lines."""

    comments = SourceField()

    def drafts(self) -> list[Draft]:
        """Return the comments to put back on the card after a refusal. `typed_words` has those that cannot be read."""
        try:
            return read_drafts(storable(self.data.get("comments", "")))
        except Refused:
            return []

    def typed_words(self) -> str:
        """Return what the person wrote, to show back to them when the card can no longer take it."""
        names = ("allowed_next_action", "arguments", "reason", "answer", "text")
        texts = [self.data.get(name, "").strip() for name in names]
        texts += [draft.in_words() for draft in self.drafts()] or [self.data.get("comments", "").strip("[] ")]
        return str(remove_credentials(storable("\n".join(filter(None, texts))))[0])


class VerdictForm(CardForm):
    verdict = TextField()
    digest = TextField()
    reason = TextField()
    option = TextField()
    link = TextField()
    answer = TextField()
    owner = NameField()
    decide = PresenceField()
    allowed_next_action = TextField()
    arguments = SourceField()
    standing = SourceField()  # as JSON
    uses = StringField(strip=True)
    approvals_shown = NumberField()

    def as_verdict(self, review: Review) -> VerdictInput:
        given, edit = self.cleaned(), {}
        if "allowed_next_action" in self.data:
            edit["allowed_next_action"] = given["allowed_next_action"]
        if "arguments" in self.data:
            edit["arguments"] = plain(read_json(given["arguments"]))
        if given["option"] and given["answer"]:
            raise Invalid("option_and_answer", "Choose an option or write your own answer, not both.", field="answer")
        drafts = read_drafts(given["comments"])
        indexes = _indexes(review) if drafts else {}
        # The line of a comment on an earlier version may be gone, so it goes into the reason with its quote.
        outdated = [draft for draft in drafts if draft.version and draft.version not in indexes]
        comments = [
            {"artifact": indexes.get(draft.version, draft.artifact), "line": draft.line, "text": draft.text}
            for draft in drafts
            if not draft.version or draft.version in indexes
        ]
        if outdated:
            words = [given["reason"], "Comments on an earlier version:", *(draft.in_words() for draft in outdated)]
            given = given | {"reason": TextField().to_python("\n\n".join(filter(None, words)))}
        names = ("verdict", "digest", "reason", "option", "link", "answer", "owner", "decide")
        return VerdictInput(
            **{name: given[name] for name in names}, edit=edit, comments=comments, standing=_standing(given)
        )


def _standing(given: dict[str, Any]) -> Any:
    standing = plain(read_json(given["standing"])) if given["standing"] else None
    if isinstance(standing, dict) and (uses := given["uses"]):
        standing["uses"] = int(uses) if uses.isdecimal() and len(uses) < 18 else uses
    return standing


class DraftForm(CardForm):
    """Adds a comment or, with `index`, changes or removes one."""

    version = StringField()
    file = StringField()
    line = StringField(strip=True)
    text = TextField()
    index = NumberField()
    remove = PresenceField()


def artifacts_on(review: Review) -> list[Artifact]:
    name = CARD_KINDS[review.kind].artifacts
    return function(name)(review) if name and not review.is_erased else []


def drafts_context(review: Review, drafts: list[Draft]) -> dict[str, Any]:
    """Return the template context that shows unsent comments at their lines, and keeps them in the card's forms."""
    if not drafts or not review.is_open:
        return {}
    indexes = _indexes(review)
    outdated = [(index, draft) for index, draft in enumerate(drafts) if draft.version not in indexes]
    return {"drafts": drafts, "drafts_json": as_json(drafts), "outdated_drafts": outdated}


def _indexes(review: Review) -> dict[str, int]:
    """Return each artifact's index by its version. A path would not do, since two artifacts can share one."""
    return {version_of(item): index for index, item in enumerate(artifacts_on(review))}
