"""Whether an artifact is the one that a contract names."""

from fnmatch import fnmatchcase

from handoffs.text import fold


def is_named(path: str, wanted: str) -> bool:
    """`wanted` is a file name, a path or a glob, never a substring. `**` is any number of folders."""
    steps, globs = _steps(path), _steps(wanted)
    if len(globs) == 1:
        globs = ["**", *globs]
    reached = {0}  # how many of the steps the globs so far can account for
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
