"""The exceptions that refuse a read or a write. Each interface turns them into its own kind of response."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a document, and what to send instead."""

    code: str
    field: str
    message: str
    type: str = ""  # of a contract's field: fact, constraint or decision; or artifact, or threshold
    contract: str = ""

    def as_json(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}


class Refused(Exception):
    """Base class of refusals.

    Nothing was changed. `code` is stable, for programs; `message` is for people and models.
    """

    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details

    def __reduce__(self) -> tuple[Any, ...]:
        # By default, unpickling would call the class with the message alone.
        return type(self).__new__, (type(self), *self.args), vars(self)


class Unreadable(Refused):
    """The input cannot be parsed."""


class Invalid(Refused):
    """The request can be parsed, but a value in it is not acceptable."""


class TooLarge(Refused):
    """The input is over its size limit."""


class Forbidden(Refused):
    """This actor may not do that."""


class NotFound(Refused):
    def __init__(self, message: str) -> None:
        super().__init__("not_found", message)


class Conflict(Refused):
    """The request conflicts with the current state."""
