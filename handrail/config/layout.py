"""Where each of a project's settings goes in the document."""

from dataclasses import dataclass
from typing import Literal

FILE_NAME = "handrail.yaml"
SCHEMA_FILE_NAME = "handrail.schema.json"


@dataclass(frozen=True)
class Setting:
    kind: Literal["switch", "count", "minutes", "days"]
    description: str


# Each key is the name of a column of `Project`. `masking` is a column too, and a section by itself.
SETTING_SECTIONS = {
    "settings": {
        "needs_evidence": Setting("switch", "A transfer without evidence is incomplete."),
        "allows_personal_keys": Setting("switch", "Members can use personal keys."),
        "push_shows_content": Setting("switch", "Push notifications show the titles of cards."),
        "stalled_minutes": Setting("minutes", "Minutes of silence after an approval until a task shows as stalled."),
        "unreported_minutes": Setting("minutes", "Minutes without a result until an operation is in doubt."),
        "approval_minutes": Setting("minutes", "Minutes for which an approved action can be started."),
    },
    "loops": {
        "loop_repeats": Setting("count", "Nearly equal handoffs or equal tool calls that make a loop. 0 is off."),
        "loop_transfers": Setting("count", "Transfers on one route without progress that make a loop. 0 is off."),
        "loop_unattended": Setting("count", "Handoffs without a person that make a long run. 0 is off."),
        "loops_hold": Setting("switch", "A loop holds the work until a person decides."),
        "loops_ignore_progress": Setting("switch", "The counts apply even when the work advances."),
        "observed_loops_open_cards": Setting("switch", "A loop seen in traces or imports goes to the inbox."),
    },
    "retention": {
        "keep_days": Setting("days", "Days until the content of a finished or idle task is deleted. null is never."),
    },
}
MASKING_PARTS = {
    "kinds": "The kinds of personal data to mask wherever they appear.",
    "fields": "Fields to mask whole, by name or dotted path, such as customer.name.",
    "phone_regions": "The countries whose phone numbers are written without their code, such as GB.",
}
# For each kind of destination: its section, and the key that says where it sends without giving its address.
DESTINATION_SECTIONS = {"channel": ("channels", "service"), "webhook": ("webhooks", "host")}
