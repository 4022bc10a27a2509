"""Who is acting. An actor always comes from a credential, never from a document."""

from dataclasses import dataclass
from typing import Any, Literal

from handoffs.errors import Forbidden
from handoffs.text import fold


@dataclass(frozen=True)
class Actor:
    type: Literal["person", "agent", "policy", "system"]
    name: str
    person_id: int | None = None
    key_id: int | None = None
    speaks_for_any: bool = False  # the key may use any agent name, as a harness needs to
    works_for: str = ""
    connected_by: int | None = None  # the person who authorized this app, and whose role limits it
    through: Literal["", "slack"] = ""  # the other service in which a person acted

    @property
    def is_person(self) -> bool:
        return self.type == "person"

    @property
    def uses_personal_key(self) -> bool:
        return self.is_person and self.key_id is not None

    def speaking_as(self, sender: str) -> str:
        """Return the sender name for this actor's handoff. Raise `Forbidden` if its key may not use that name."""
        if self.type != "agent" or self.speaks_for_any:
            return sender or "agent"
        if sender and fold(sender) != fold(self.name):
            raise Forbidden("wrong_sender", f"This key speaks for {self.name}, not for {sender}.")
        return sender or self.name

    def as_json(self) -> dict[str, Any]:
        data: dict[str, Any] = {"type": self.type, "name": self.name}
        for name in ("person_id", "key_id", "works_for", "through"):
            if value := getattr(self, name):
                data[name] = value
        if self.uses_personal_key:
            data["personal_key"] = True
        return data


POLICY = Actor("policy", "policy")
SYSTEM = Actor("system", "Handrail")
COMMAND_LINE = Actor("system", "command line")
