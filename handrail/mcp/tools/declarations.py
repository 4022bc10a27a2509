"""How a tool is declared, and how its arguments are read.

Only arguments that go into a URL are validated here. The API validates the rest, as leniently as for any caller.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

from handoffs.errors import Invalid
from handoffs.parsing import scalars
from handoffs.text import shorten
from handrail.api.mcp_retries import WINDOW
from handrail.mcp.rest import Rest

Schema = dict[str, Any]
# MCP clients give up on a call after about 60 seconds, so waits must be shorter.
USUAL_WAIT, LONGEST_WAIT = 25, 45
_IDEMPOTENCY_KEY = {
    "type": "string",
    "description": "Usually left out: an identical call made shortly after is taken for a retry, and has no second "
    "effect. To repeat a call on purpose, send a value that you have not used before, and keep it if you retry.",
}
_REPEATED = (
    "An identical call was made before, so nothing was done again: this is what became of that one. To do it a "
    f"second time on purpose, send a new `idempotency_key`, or send none after {WINDOW.seconds // 60} minutes."
)


class Arguments(dict[str, Any]):
    """A tool call's arguments. Each method removes and validates one, and what remains is sent as the request body."""

    def name(self, key: str) -> str:
        return scalars.path_name(self.pop(key, None), key)

    def segment(self, key: str) -> str:
        if "/" in (found := self.name(key)):
            raise scalars.wrong(key, "cannot hold a slash.")
        return found

    def seconds(self) -> float:
        try:
            seconds = float(scalars.text(self.pop("wait_seconds", USUAL_WAIT), "wait_seconds"))
        except ValueError:
            seconds = -1
        if not seconds >= 0:
            raise scalars.wrong("wait_seconds", f"must be a number from 0 to {LONGEST_WAIT}.")
        return min(seconds, LONGEST_WAIT)


@dataclass(frozen=True)
class Content:
    """A result that is more than JSON: what it is `about`, and then an MCP content block with text or bytes."""

    about: dict[str, Any]
    block: dict[str, Any]


@dataclass(frozen=True)
class Tool:
    run: Callable[[Rest, Arguments], Awaitable[str | dict[str, Any] | Content]]
    title: str
    description: str
    properties: dict[str, Schema]
    required: tuple[str, ...] = ()
    read_only: bool = False
    takes_more: bool = False

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def offered(self) -> dict[str, Schema]:
        return self.properties if self.read_only else {**self.properties, "idempotency_key": _IDEMPOTENCY_KEY}

    @property
    def schema(self) -> Schema:
        return {
            "type": "object",
            "properties": self.offered,
            "required": list(self.required),
            "additionalProperties": self.takes_more,
        }

    async def call(self, rest: Rest, sent: dict[str, Any]) -> str | dict[str, Any] | Content:
        # Models send null for arguments that they mean to omit. Null is kept only where an argument takes any JSON.
        given = Arguments({key: value for key, value in sent.items() if value is not None or self._takes_any(key)})
        unknown = [] if self.takes_more else [key for key in given if key not in self.offered]
        complaints = [f"`{shorten(key)}` is not an argument." for key in unknown[:10]]
        complaints += [f"`{key}` is required." for key in self.required if self._lacks(given, key)]
        if complaints:
            raise Invalid("invalid_arguments", f"{' '.join(complaints)} {self.name} takes: {', '.join(self.offered)}.")
        key = scalars.text(given.get("idempotency_key"), "idempotency_key")
        if not self.takes_more:  # otherwise the key is also a field of the handoff, which a contract may require
            given.pop("idempotency_key", None)
        rest = replace(rest, idempotency_key=key, repeats=[])
        result = await self.run(rest, given)
        return {**result, "repeated": _REPEATED} if rest.repeats and isinstance(result, dict) else result

    def _takes_any(self, key: str) -> bool:
        return key in self.properties and "type" not in self.properties[key]

    def _lacks(self, given: Arguments, key: str) -> bool:
        is_blank = isinstance(given.get(key), str) and not scalars.text(given[key], key)
        return key not in given or (is_blank and not self._takes_any(key))


def text(description: str, **more: Any) -> Schema:
    return {"type": "string", "description": description, **more}


def texts(description: str) -> Schema:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def whole_number(description: str) -> Schema:
    return {"type": "integer", "description": description}


def record(description: str) -> Schema:
    return {"type": "object", "description": description, "additionalProperties": True}


def records(description: str, **properties: Schema) -> Schema:
    """Return the schema of a list of objects in which only the first property is required."""
    items = {"type": "object", "properties": properties, "required": [next(iter(properties))]}
    return {"type": "array", "items": items, "description": description}


TASK = text("The task's ref, such as SUP-14.")
AGENT = text("Your agent name. Leave it out unless your key speaks for several agents.")
WAIT = {
    "type": "number",
    "description": f"How long to wait for a person: {USUAL_WAIT} by default, at most {LONGEST_WAIT}, 0 for not at all.",
}
SOURCES = records(
    "The files, pages or records that you relied on.",
    ref=text("A path, URL or id."),
    version=text("The version or date that you saw."),
    proves=text("What it shows."),
    access=text("Whether you could open it.", enum=["ok", "denied", "missing", "unchecked"]),
)
