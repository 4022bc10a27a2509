"""What has changed in a request since it was sent back. Changes to artifacts' content are shown with the artifacts."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from django.utils.safestring import SafeString

from handoffs.digests import same_json
from handoffs.models import Handoff
from handrail.rendering.edits import changed_values

# Longer changes are folded, so that they do not push the request off the screen.
_LONGEST_UNFOLDED = 1500
_NOT_COMPARED = ("kind", "task_ref", "from", "run", "occurred_at", "checksum", "previous", "text")
_TITLES = {"allowed_next_action": "Next action", "acceptance": "Done when", "fields": "Other fields", "to": "Receiver"}
_FIRST = ("arguments", "allowed_next_action")


@dataclass
class Returned:
    earlier: Handoff
    has_other_content: bool
    changes: list[SafeString] = field(default_factory=list)
    long_changes: dict[str, SafeString] = field(default_factory=dict)

    @property
    def is_unchanged(self) -> bool:
        return not (self.changes or self.long_changes or self.has_other_content)


def changes_since(earlier: Handoff, handoff: Handoff, shown_below: Collection[str] = ()) -> Returned:
    """`shown_below` names the arguments that a diff or a plan shows in full. Their changes are shown there."""
    old, new = _compared(earlier), _compared(handoff)
    contents = [
        [(item.content, item.sha256, item.fields) for item in each.doc.artifacts] for each in (earlier, handoff)
    ]
    returned = Returned(earlier, has_other_content=bool(contents[1]) and contents[0] != contents[1])
    if isinstance(old.get("arguments"), dict) and shown_below and returned.has_other_content:
        for side in (old, new):
            side["arguments"] = {name: value for name, value in side["arguments"].items() if name not in shown_below}
    # A coding agent's other arguments may repeat its diff too, though Handrail could not check that they do.
    is_shown_below = returned.has_other_content and any(item.content for item in handoff.doc.artifacts)
    for name in sorted(old | new, key=lambda name: name not in _FIRST):
        # A goal stays with its task, so a request that leaves it out has not changed it.
        if same_json(old.get(name), new.get(name)) or (name == "goal" and name not in new):
            continue
        title = _TITLES.get(name, name.replace("_", " ").capitalize())
        # An argument goes by its own name. Any other value goes by its field's name and then its own.
        is_bare = name == "arguments" and all(isinstance(side.get(name), dict) and side[name] for side in (old, new))
        html = changed_values(*(side[name] if is_bare else _titled(side, name, title) for side in (old, new)))
        if len(html) > _LONGEST_UNFOLDED or (name == "arguments" and is_shown_below):
            returned.long_changes[title] = html
        else:
            returned.changes.append(html)
    return returned


def _titled(document: dict[str, Any], name: str, title: str) -> dict[str, Any]:
    return {title: document[name]} if name in document else {}


def _compared(handoff: Handoff) -> dict[str, Any]:
    said = {name: value for name, value in handoff.document.items() if name not in _NOT_COMPARED}
    if "checks" in said:
        said["checks"] = [{name: check[name] for name in check if name != "checked_at"} for check in said["checks"]]
    if "artifacts" in said:
        kept = ("path", "type", "summary", "url")
        said["artifacts"] = [{name: item[name] for name in kept if name in item} for item in said["artifacts"]]
    return said
