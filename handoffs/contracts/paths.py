"""Matches artifact paths against the names in a contract."""

from fnmatch import fnmatchcase

from handoffs.text import fold


def is_named(path: str, wanted: str) -> bool:
    """Return whether `path` matches `wanted`, which is a file name, a path or a glob, but never a substring.

    `**` matches any number of folders.
    """
    steps, globs = _steps(path), _steps(wanted)
    if len(globs) == 1:
        globs = ["**", *globs]
    reached = {0}  # how many path segments the globs so far can have matched
    for glob in globs:
        if glob == "**":
            reached = set(range(min(reached), len(steps) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(steps) and (steps[n] == glob or fnmatchcase(steps[n], glob))}
        if not reached:
            return False
    return len(steps) in reached


def _steps(path: str) -> list[str]:
    return [step for step in fold(path).replace("\\", "/").split("/") if step not in ("", ".")]
