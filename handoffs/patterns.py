"""Regular expressions that are compiled on first use.

Compiling all of Handrail's takes a tenth of a second, and most commands and requests use few of them.
"""

import re
from typing import Any, cast


def lazy_pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Return an object with the methods of `re.compile(source, flags)`. The functions of `re` do not take it."""
    return cast("re.Pattern[str]", _LazyPattern(source, flags))


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        # Python calls this only for a name that the instance lacks, so later uses cost nothing extra.
        value = vars(self)[name] = getattr(re.compile(self._source, self._flags), name)
        return value
