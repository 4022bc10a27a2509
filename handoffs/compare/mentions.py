"""Find the artifacts that a check's `source` names. A doubtful match is left out, since it would pose as evidence."""

import re
from collections.abc import Sequence

from handoffs.document import Artifact

_PLACE_IN_FILE = re.compile(r"(#[^#]*|(:L?\d+(-\d+)?){1,2})$")
_LOOKS_LIKE_A_FILE = re.compile(r"\w[./]\w")
MAX_SOURCE = 2_000


def artifacts_named(source: str, artifacts: Sequence[Artifact]) -> list[int]:
    """Return the indexes of the artifacts that `source` names by path, by link, or by a file name that only one has."""
    found: set[int] = set()
    for name in _names_in(source[:MAX_SOURCE]):
        exact = [index for index, each in enumerate(artifacts) if name in (each.path.removeprefix("./"), each.url)]
        by_file_name = [index for index, each in enumerate(artifacts) if each.path.rpartition("/")[2] == name]
        if exact:
            found.update(exact)
        elif len(by_file_name) == 1 and _LOOKS_LIKE_A_FILE.search(name):
            found.update(by_file_name)
    return sorted(found)


def _names_in(source: str) -> set[str]:
    """Return each part of a list, and each word that looks like a file. A plain word, such as "report", names none."""
    parts = [source, *re.split(r"[,;\n]", source)]
    words = [word for word in source.split() if _LOOKS_LIKE_A_FILE.search(word)]
    names = {text.strip().lstrip('(`"“').rstrip(')`"”.,;:').removeprefix("./") for text in (*parts, *words)}
    return (names | {_PLACE_IN_FILE.sub("", name) for name in names}) - {""}
