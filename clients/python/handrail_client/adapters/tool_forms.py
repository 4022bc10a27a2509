"""A handoff or an agent that a framework offers as a tool: the tool's own parameters, beside Handrail's form."""

import json
from dataclasses import dataclass

from handrail_client.adapters.arguments import schema_problems
from handrail_client.adapters.rulings import Ruling, invalid
from handrail_client.records import Json

NEXT_ACTION = "allowed_next_action"


@dataclass(frozen=True)
class ToolForm:
    own: Json  # the JSON Schema of the tool as its author wrote it
    kind: str
    request: str = ""  # the parameter that holds a subagent's instructions, if it has other parameters too

    @property
    def _names(self) -> Json:
        return dict(self.own.get("properties", {}))

    @property
    def _request(self) -> str:
        """The parameter that is the next action already: a subagent's only one, if it is text."""
        if self.request or self.kind != "delegation" or len(self._names) != 1:
            return self.request
        ((name, schema),) = self._names.items()
        return name if isinstance(schema, dict) and schema.get("type") == "string" else ""

    def widened(self, form: Json) -> Json:
        """The schema that the sending model sees."""
        added = {name: part for name, part in form["properties"].items() if not (self._request and name == NEXT_ACTION)}
        required = [*self.own.get("required", []), *(name for name in form["required"] if name in added)]
        properties = added | self._names
        return {**self.own, "type": "object", "properties": properties, "required": list(dict.fromkeys(required))}

    def misfit(self, tool: str, arguments: Json) -> Ruling | None:
        """The refusal of a call that the tool itself would refuse once a person had approved it."""
        problems = schema_problems(self.own, self.arguments(arguments))
        return invalid(tool, problems) if problems else None

    def fields(self, arguments: Json) -> Json:
        """The handoff that these arguments make."""
        if self.kind != "delegation":
            return arguments
        added = {name: value for name, value in arguments.items() if name not in self._names}
        if self._request:
            return added | {NEXT_ACTION: arguments.get(self._request)}
        # Kept apart, so that a parameter such as `task` is not read as one of the document's own names.
        own = self.arguments(arguments)
        return {NEXT_ACTION: arguments.get(NEXT_ACTION) or json.dumps(own, ensure_ascii=False), **added, "fields": own}

    def arguments(self, arguments: Json, ruling: Ruling | None = None) -> Json:
        """What the tool itself gets: its own parameters, with the next action as a reviewer left it."""
        if ruling and ruling.status == "observed":
            return arguments
        own = {name: value for name, value in arguments.items() if name in self._names}
        if ruling and ruling.handoff and ruling.handoff.edited:
            own |= {name: ruling.handoff.allowed_next_action for name in (self._request, NEXT_ACTION) if name in own}
        return own
