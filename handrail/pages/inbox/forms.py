"""The form that every kind of card posts its verdict with."""

from decisions.reviews.verdicts import VerdictInput
from handoffs.credentials import remove_credentials
from handoffs.errors import Invalid
from handoffs.parsing.json_text import read_json
from handoffs.parsing.text import storable
from handoffs.parsing.values import plain
from handrail.web.forms import Form, NameField, NumberField, PresenceField, SourceField, TextField


class VerdictForm(Form):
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
    approvals_shown = NumberField()

    def as_verdict(self) -> VerdictInput:
        given, edit = self.cleaned(), {}
        if "allowed_next_action" in self.data:
            edit["allowed_next_action"] = given["allowed_next_action"]
        if "arguments" in self.data:
            edit["arguments"] = plain(read_json(given["arguments"]))
        if given["option"] and given["answer"]:
            raise Invalid("option_and_answer", "Choose an option or write your own answer, not both.", field="answer")
        names = ("verdict", "digest", "reason", "option", "link", "answer", "owner", "decide")
        return VerdictInput(**{name: given[name] for name in names}, edit=edit)

    def typed_words(self) -> str:
        """Return what the person wrote, to show back to them when the card can no longer take it."""
        texts = (self.data.get(name, "").strip() for name in ("allowed_next_action", "arguments", "reason", "answer"))
        return str(remove_credentials(storable("\n".join(filter(None, texts))))[0])
