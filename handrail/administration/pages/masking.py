"""The settings page shows `Project.masking` as one input for each kind of data and each list."""

import re
from typing import Any

from handoffs.masking.settings import KINDS
from handoffs.models import Project

_LISTS = {"mask_fields": "fields", "mask_phone_regions": "phone_regions"}


def as_inputs(project: Project) -> dict[str, Any]:
    stored = project.masking
    switches = {f"mask_{kind}": kind in stored.get("kinds", ()) for kind in KINDS}
    return switches | {name: ", ".join(stored.get(part, ())) for name, part in _LISTS.items()}


def as_settings(changes: dict[str, Any], project: Project) -> dict[str, Any]:
    """Replace the changes to those inputs with one change to `masking`."""
    inputs = as_inputs(project)
    if not changes.keys() & inputs.keys():
        return changes
    now = inputs | changes
    masking = {"kinds": [kind for kind in KINDS if now[f"mask_{kind}"]]}
    masking["fields"] = [field for field in re.split("[,;]", now["mask_fields"]) if field.strip()]
    masking["phone_regions"] = re.findall(r"[^,;\s]+", now["mask_phone_regions"])
    return {name: value for name, value in changes.items() if name not in inputs} | {"masking": masking}
