"""Mask what a person sends with a verdict, in a project that masks."""

from typing import Any

from decisions.policy.rules import When
from handoffs.db import masking, originals
from handoffs.digests import same_json
from handoffs.errors import Invalid
from handoffs.masks import masks_in, unmasked
from handoffs.models import Handoff, Project


def mask_edit(project: Project, handoff: Handoff, edit: dict[str, Any], current: dict[str, Any]) -> dict[str, Any]:
    """Return the parts of an edit that change something, masked, and keep the originals of any new values.

    A mask that the reviewer left in the arguments still stands for its value. `current` is the request before the edit.
    """
    known = originals.of(project, handoff)
    masker = masking.masker_of(project, known)
    assert masker is not None
    changed = {
        name: value
        for name, value in edit.items()
        if not same_json(unmasked(value, known), unmasked(current[name], known))
    }
    for mask in masks_in(changed.get("arguments")):
        if mask not in known:
            message = (
                f"This edit was not saved, because Handrail has no value for {mask} in this request. "
                "Leave a mask exactly as it was, or write the real value in its place."
            )
            raise Invalid("mask_in_arguments", message, field="arguments")
    masked: dict[str, Any] = masker.edit(changed)
    originals.add(handoff, masker.originals)
    return masked


def mask_conditions(project: Project, when: When) -> When:
    """Mask the values that a standing approval names, as they would be masked in a request's arguments."""
    if not (project.masking and when.arguments):
        return when
    masker = masking.any_masker(project)
    arguments = {
        path: {
            name: masker.value(wanted, "arguments", *path.split(".")) if name in ("is", "not") else wanted
            for name, wanted in tests.items()
        }
        for path, tests in when.arguments.items()
    }
    return when.model_copy(update={"arguments": arguments})
