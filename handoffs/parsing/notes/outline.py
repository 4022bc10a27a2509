"""Builds a tree of sections by nesting blocks under their headings and tags."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from handoffs.errors import Unreadable
from handoffs.parsing.notes import labels
from handoffs.parsing.notes.blocks import LABEL_LEVEL, Block, blocks_of
from handoffs.parsing.notes.placeholders import says_nothing
from handoffs.parsing.notes.titles import meaning
from handoffs.parsing.values import MAX_ITEMS
from handoffs.text import words

MAX_NESTING = 12


@dataclass(eq=False)
class Section:
    title: str = ""
    level: int = 0  # 0 for a tag and for the note itself
    source: str = ""  # its heading, as written
    blocks: list[Block] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)
    is_bare: bool = True  # nothing is under it, not even a placeholder

    def has_content(self) -> bool:
        """Return whether the section has content.

        A subheading can count: `### Goal: ship it`, or a step with no detail.
        """
        if self.blocks or any(child.has_content() or child.says_itself() for child in self.children):
            return True
        # An empty heading directly under the title is left over from a template, and is not content.
        is_a_title = self.level == 1 and meaning(self.title).field in ("", "goal", "summary")
        return any(child.is_a_statement() for child in self.children if not is_a_title or child.level == LABEL_LEVEL)

    def says_itself(self) -> bool:
        value = meaning(self.title).value
        return bool(value) and not says_nothing(value)

    def is_a_statement(self) -> bool:
        """Return whether this is a heading with nothing under it, and not just a template's empty section."""
        if not self.is_bare or self.children or self.source.rstrip("*_").endswith(":"):
            return False
        return len(words(self.title)) > 1 and not (meaning(self.title).field or says_nothing(self.title))

    def markdown(self) -> str:
        """Return the Markdown of everything below the heading."""
        parts = [written(self.blocks), *(f"{child.source}\n\n{child.markdown()}".strip() for child in self.children)]
        return "\n\n".join(filter(None, parts))

    def descendants(self) -> Iterator["Section"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def written(blocks: Iterable[Block]) -> str:
    return "".join(("\n" if block.tight else "\n\n") + block.source for block in blocks).strip("\n")


def outline(blocks: Iterable[Block]) -> Section:
    """Return the note as a tree of sections, without placeholders and horizontal rules."""
    root = Section()
    path = [root]
    headings = 0
    for block in blocks:
        headings += block.kind in ("heading", "open", "label")
        if headings > MAX_ITEMS:
            message = f"The note has more than {MAX_ITEMS:,} headings and labels. Send a summary or a link."
            raise Unreadable("too_many_items", message)
        if block.kind == "heading":
            while path[-1].level >= block.level:
                path.pop()
            _open(path, block)
        elif block.kind == "open":
            if path[-1].level == LABEL_LEVEL:
                path.pop()
            _open(path, block)
        elif block.kind == "close":
            _close(path, block.title)
        elif block.kind == "unclosed":
            # An unclosed fence has swallowed every later heading, so it belongs to no single section.
            root.children.append(Section("Unclosed code block", LABEL_LEVEL, blocks=[block]))
        else:
            if path[-1].level == LABEL_LEVEL and _ends(path[-1], block):
                path.pop()
            _add(path, block)
    return root


def labelled_in(
    blocks: list[Block], is_wanted: Callable[[str], bool], *, in_lists: bool = True
) -> tuple[list[Section], list[Block]]:
    """Make a section of each wanted `**Label**: value` among the blocks. Return those, and the other blocks."""
    sections: list[Section] = []
    others: list[Block] = []
    introduces = False
    for block in _unquoted(blocks):
        if introduces and block.kind in ("item", "code", "table"):
            sections[-1].blocks.append(block)
            continue
        section = _as_section(block, is_wanted) if in_lists or block.kind == "label" else None
        introduces = section is not None and block.kind == "label" and block.text.endswith((":", "："))
        if section:
            sections.append(section)
        else:
            others.append(block)
    return sections, others


def _as_section(block: Block, is_wanted: Callable[[str], bool]) -> Section | None:
    first, _, rest = block.text.partition("\n")
    if block.kind == "label":
        title, text = block.title, block.text
    elif block.kind == "item" and (label := labels.label(first)):
        title, text = label[0], f"{label[1]}\n{rest}".strip()
    elif block.kind == "item" and rest and (heading := labels.heading(first)) and is_wanted(heading[0]):
        return replace(outline(blocks_of(rest)), title=heading[0], level=LABEL_LEVEL)
    else:
        return None
    return Section(title, LABEL_LEVEL, blocks=[Block("paragraph", text, text)]) if is_wanted(title) else None


def _unquoted(blocks: list[Block]) -> Iterator[Block]:
    """Unwrap a block quote that holds only labels, as a note's opening lines often do."""
    for block in blocks:
        if block.kind == "paragraph" and re.match(r"> ?\*\*", block.text):
            inner = list(blocks_of(re.sub(r"(?m)^> ?", "", block.text)))
            if all(part.kind == "label" for part in inner):
                yield from (part for part in inner if not says_nothing(part.text))
                continue
        yield block


def _open(path: list[Section], block: Block) -> None:
    if len(path) > MAX_NESTING:
        path[-1].blocks.append(replace(block, kind="paragraph", text=block.source))
        return
    section = Section(block.title, block.level, block.source)
    path[-1].children.append(section)
    path.append(section)


def _close(path: list[Section], name: str) -> None:
    for depth in range(len(path) - 1, 0, -1):
        if path[depth].level == 0 and path[depth].title.casefold() == name.casefold():
            del path[depth:]
            return


def _ends(section: Section, block: Block) -> bool:
    """Return whether this block ends a section with a bold heading, as a horizontal rule or a similar label does."""
    if block.kind == "rule":
        return True
    after_a_list = bool(section.blocks) and section.blocks[-1].kind == "item"
    if block.kind != "label":
        # "Do not:" applies to one list, and must not be prefixed to the paragraph after it.
        return block.kind == "paragraph" and after_a_list and meaning(section.title).forbids
    return after_a_list or bool(meaning(block.title).field and meaning(section.title).field)


def _add(path: list[Section], block: Block) -> None:
    tag = next((section.title for section in reversed(path) if section.level == 0), "")
    closing = f"</{tag}>"
    closes = bool(tag) and block.text[-len(closing) :].casefold() == closing.casefold()
    if closes:
        block = replace(block, source=block.source[: -len(closing)].rstrip(), text=block.text[: -len(closing)].rstrip())
    path[-1].is_bare &= block.kind == "rule"
    if block.kind != "rule" and not says_nothing(block.text):
        path[-1].blocks.append(block)
    if closes:
        _close(path, tag)
