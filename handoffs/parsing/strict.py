"""Readers for configuration files, where a misspelt key must be refused instead of kept."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any

from handoffs.errors import Invalid, Unreadable
from handoffs.parsing import scalars
from handoffs.parsing.lines import line_finder
from handoffs.parsing.scalars import Reader, fold_key
from handoffs.parsing.values import plain
from handoffs.text import shorten

Path = tuple[str | int, ...]
Node = Callable[[Any, Path], Any]
MAX_MISTAKES = 50


class Mistakes:
    """Builds readers that record each mistake with its path and continue, so that all are reported at once."""

    def __init__(self) -> None:
        self.found: list[tuple[Path, str]] = []

    def add(self, path: Path, complaint: str) -> None:
        self.found.append((path, complaint))

    def value(self, reader: Reader) -> Node:
        def read(value: Any, path: Path) -> Any:
            try:
                return reader(value, "")
            except Unreadable as error:
                return self.add(path, error.message.partition("` ")[2])

        return read

    def each(self, node: Node) -> Node:
        """Return a reader of lists, which accepts a single item as a list of one."""

        def read(value: Any, path: Path) -> list[Any]:
            if isinstance(value, list):
                items = [node(item, (*path, index)) for index, item in enumerate(value)]
            else:
                items = [node(value, path)] if plain(value) is not None else []
            return [item for item in items if item not in (None, "")]

        return read

    def named(self, node: Node) -> Node:
        """Return a reader of objects whose keys are chosen by the author."""

        def read(value: Any, path: Path) -> dict[str, Any]:
            result, seen = {}, set()
            for key, item in self._entries(value, path):
                if not fold_key(key) or fold_key(key) in seen:
                    self.add((*path, key), "is blank, or is another spelling of a name above it.")
                seen.add(fold_key(key))
                result[key.strip()] = node(item, (*path, key))
            return result

        return read

    def record(self, nodes: dict[str, Node]) -> Node:
        """Return a reader of objects that allows only these keys, in any style of spelling."""
        names = {fold_key(name): name for name in nodes}

        def read(value: Any, path: Path) -> dict[str, Any]:
            result: dict[str, Any] = {}
            for key, item in self._entries(value, path):
                name = names.get(fold_key(key))
                if name is None:
                    self.add((*path, key), f"is not a known key. {suggestion(key, nodes)}")
                elif name in result:
                    self.add((*path, key), f"is given twice, as another spelling of `{name}`.")
                else:
                    result[name] = nodes[name](item, (*path, key))
            return {name: item for name, item in result.items() if item not in (None, "")}

        return read

    def _entries(self, value: Any, path: Path) -> Iterable[tuple[str, Any]]:
        if isinstance(value, dict):
            return value.items()
        if plain(value) is not None:
            self.add(path, "must be a set of `key: value` pairs.")
        return ()

    def refuse_if_any(self, code: str, what: str, text: str) -> None:
        if not self.found:
            return
        problems, line_of = [], line_finder(text)
        for path, complaint in self.found[:MAX_MISTAKES]:
            place = place_of(path)
            line = line_of(path)
            message = f"{f'Line {line}: ' if line else ''}{f'`{place}`' if place else f'The {what}'} {complaint}"
            problems.append({"code": code, "field": place, "line": line, "message": message})
        detail = " ".join(str(problem["message"]) for problem in problems[:10])
        raise Invalid(code, f"This {what} cannot be used. {detail}", problems=problems)


def place_of(path: Path) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{shorten(part, 60)}" for part in path)[1:]


def suggestion(key: str, known: Iterable[str]) -> str:
    close = get_close_matches(key[:80].lower(), list(known), n=1)
    return f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(known)}."


def number(value: Any, place: str) -> float:
    found = plain(value)
    if isinstance(found, bool) or not isinstance(found, int | float) or not abs(found) < 1e300:
        raise scalars.wrong(place, "must be a plain number, such as 1000 or 0.9.")
    return found
