import json
from typing import TYPE_CHECKING, Any

from django.db import models
from pydantic_core import from_json, to_json

if TYPE_CHECKING:
    _Base = models.Field[Any, Any]
else:
    _Base = models.Field


class ExactJSONField(_Base):
    """JSON kept as text, the same on both databases: `jsonb` would reorder keys and rewrite numbers."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        # A `db_default` is given as JSON text. Left as it is, it would be encoded again, and read back as a string.
        if isinstance(options.get("db_default"), str):
            options["db_default"] = json.loads(options["db_default"])
        super().__init__(*arguments, **options)

    def get_internal_type(self) -> str:
        return "TextField"

    def get_prep_value(self, value: Any) -> str | None:
        if value is None:
            return None
        text = to_json(value).decode()
        if "NaN" in text or "Infinity" in text:
            json.dumps(value, allow_nan=False)  # This raises unless they are only words. `to_json` cannot refuse them.
        return text

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return None if value is None else from_json(value, cache_strings="keys")
