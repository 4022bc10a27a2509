"""A card's heading, and the arguments that its rule shows first."""

from typing import Any

from decisions.models import Review
from decisions.policy import display
from handoffs.document import Kind
from handoffs.models import Handoff
from handrail.rendering.values import with_leading
from handrail.web.titles import allowed_title


def heading_of(handoff: Handoff, review: Review | None, edit: dict[str, Any]) -> dict[str, Any]:
    """Return the title, unless the sender's own sentence is the title, and the arguments in the rule's order."""
    document, shown = handoff.doc.model_copy(update=edit), review.detail if review else {}
    title = allowed_title(review, edit) if review else handoff.headline
    is_own_sentence = title == document.headline() or not (handoff.kind == Kind.ACTION or "title" in shown)
    leading = display.leading_arguments(handoff, shown, edit) if isinstance(document.arguments, dict) else []
    rows = [(each.path, each.value, each.address) for each in leading]
    return {
        "title": "" if is_own_sentence else title,
        "ordered_arguments": with_leading(document.arguments, rows) if rows else "",
    }
