"""Lines that stand in for headings: bold text, `Label: value`, and XML-like tags."""

import re

from handoffs.parsing.notes.titles import label_meaning, meaning

_BOLD = re.compile(r"([^\w\s*>`|#<-]{0,4} ?)(\*\*|__)(?!\s)(.{1,120}?)\2[ \xa0]{0,4}(\([^()]{0,80}\))?")
_PLAIN = re.compile(r"([^:：*`|<>#]{1,60})(?::(?:\s|$)|：)")
_TAG = re.compile(r"<(/?)([a-z][\w-]{0,60})(?: [^<>]{0,200})?>", re.I)
_STYLES = frozenset({"a", "b", "i", "u", "em", "strong", "code", "kbd", "span", "sub", "sup", "small", "p"})
# These metadata labels, common at the top of a note, count as labels although they name no field.
_DETAILS = frozenset({"date", "branch", "author", "updated", "last updated", "project", "repo", "from", "to", "commit"})


def unstyled(title: str) -> str:
    return " ".join(title.replace("**", "").split()).removesuffix(":").removesuffix("：").strip()


def _labelled(line: str) -> tuple[str, str, bool] | None:
    """Return a line's label, the text after it, and whether a colon separates them."""
    if bold := _BOLD.match(line):
        after = line[bold.end() :].strip()
        title = f"{bold[1]}{bold[3]} {bold[4] or ''}"
        if after.startswith((":", "：")):
            return unstyled(title), after[1:].strip(), True
        dashed = after.startswith(("— ", "– ", "- ")) and bool(label_meaning(title).field)
        colon = bold[3].rstrip().endswith((":", "："))
        title = f"{bold[1]}{unstyled(bold[3])} {bold[4] or ''}" if not colon else f"{bold[1]}{bold[3]}"
        if colon:
            after = line[bold.end(3) + 2 :].strip()
        return unstyled(title), after[2:] if dashed else after, colon or dashed
    if (plain := _PLAIN.match(line)) and not line.startswith(("- ", "+ ")):
        title = unstyled(plain[1])
        if label_meaning(title).field or title.casefold() in _DETAILS:
            return title, line[plain.end() :].strip(), True
    return None


def label(line: str) -> tuple[str, str] | None:
    """Split a line such as `**Goal**: ship it` into its label and its value."""
    found = _labelled(line)
    return (found[0], found[1]) if found and found[1] and found[2] else None


def heading(line: str) -> tuple[str, int] | None:
    """Recognize a label alone on its line, or `##Goal` without its space. Return the title and the number of `#`."""
    if hashes := re.match(r"#{1,6}(?=[^#])", line):
        title = unstyled(line[hashes.end() :])
        spaced = line[hashes.end()].isspace()
        return (title, hashes.end()) if spaced or hashes.end() > 1 or meaning(title).field else None
    found = _labelled(line)
    return (found[0], 0) if found and not found[1] and not found[0].endswith((".", "!", "。")) else None


def closed_tags(body: str) -> frozenset[str]:
    """Return the names of the tags that are closed somewhere. An unclosed tag, such as `<name>`, is a placeholder."""
    return frozenset(name.casefold() for name in re.findall(r"</([\w-]{1,61})>", body)) - _STYLES


def tag(line: str, tags: frozenset[str]) -> tuple[bool, str, str] | None:
    """If a tag starts this line, return whether it is a closing tag, its name, and the rest of the line."""
    found = _TAG.match(line)
    return (bool(found[1]), found[2], line[found.end() :]) if found and found[2].casefold() in tags else None
