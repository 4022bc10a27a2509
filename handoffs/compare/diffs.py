"""What differs between two versions of a text, line by line."""

MAX_LINES = 20_000
CONTEXT = 3


def line_changes(before: str, after: str) -> list[tuple[str, str]] | None:
    """Return `(kind, text)` pairs, where kind is added, removed, same, or gap for a long run of equal lines.

    Return None if the texts are too long to compare. Cards use `revisions` instead, which also numbers the lines.
    """
    from rapidfuzz.distance import Indel

    # `splitlines` is avoided because it would also split at hidden characters, and drop them.
    old, new = (text.replace("\r\n", "\n").removesuffix("\n").split("\n") for text in (before, after))
    if max(len(old), len(new)) > MAX_LINES:
        return None
    numbers = {line: number for number, line in enumerate({*old, *new})}
    lines: list[tuple[str, str]] = []
    added: list[tuple[str, str]] = []  # held back, so that a changed line reads as old and then new
    for step in Indel.opcodes([numbers[line] for line in old], [numbers[line] for line in new]):
        if step.tag != "equal":
            lines += [("removed", line) for line in old[step.src_start : step.src_end]]
            added += [("added", line) for line in new[step.dest_start : step.dest_end]]
            continue
        equal = [("same", line) for line in old[step.src_start : step.src_end]]
        if len(equal) > 2 * CONTEXT + 1:
            equal[CONTEXT:-CONTEXT] = [("gap", f"{len(equal) - 2 * CONTEXT} lines are the same")]
        lines += added + equal
        added.clear()
    return lines + added
