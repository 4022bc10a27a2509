"""Comments on lines that a reviewer has written but not yet sent.

The server stores none of them. They travel as JSON in the `comments` field of a card's forms, and
`static/js/line-drafts.js` keeps the same objects in the browser.
"""

from collections.abc import Sequence

from pydantic import BaseModel, TypeAdapter, ValidationError

from handoffs.digests import digest
from handoffs.document import Artifact
from handoffs.errors import Invalid
from handoffs.parsing.json_text import read_json
from handoffs.parsing.values import plain
from handrail.web.forms import TextField


class Draft(BaseModel):
    artifact: str  # its path
    line: int
    text: str
    version: str = ""  # of the artifact that was on the card, so that a comment never lands on a newer text's line
    place: str = ""  # the line in the reviewer's terms, such as "line 14"
    quote: str = ""

    def in_words(self) -> str:
        quote = f"> {self.quote}\n" if self.quote.strip() else ""
        return f"On {self.artifact}, {self.place or f'line {self.line}'}:\n{quote}{self.text}"


_DRAFTS = TypeAdapter(list[Draft])


def version_of(item: Artifact) -> str:
    return digest([item.path, item.content])[:16]


def read_drafts(source: str) -> list[Draft]:
    try:
        drafts = _DRAFTS.validate_python(plain(read_json(source))) if source else []
    except ValidationError as error:
        message = "The comments could not be read. Each needs an artifact, a line number and a text."
        raise Invalid("bad_comments", message, field="comments") from error
    for draft in drafts:
        draft.text = TextField().to_python(draft.text)
    return [draft for draft in drafts if draft.text]


def as_json(drafts: Sequence[Draft]) -> str:
    return _DRAFTS.dump_json(list(drafts)).decode() if drafts else ""
