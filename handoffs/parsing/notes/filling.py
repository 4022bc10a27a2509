"""Reads a section with a recognized heading, and its subsections, into the document's field."""

from dataclasses import replace

from handoffs.parsing.notes.blocks import Block
from handoffs.parsing.notes.found import PROSE, Found
from handoffs.parsing.notes.items import Item, admits_unfinished, boxed, items_of
from handoffs.parsing.notes.outline import Section, written
from handoffs.parsing.notes.placeholders import denies, says_nothing
from handoffs.parsing.notes.sessions import is_session, latest
from handoffs.parsing.notes.titles import MAX_TITLE, Meaning, is_over, is_unfinished, meaning, unnumbered
from handoffs.text import shorten


def fill(found: Found, section: Section, said: Meaning) -> None:
    value = "" if says_nothing(said.value) else said.value
    context = section.title if said.forbids else ""
    if value and (said.field in PROSE or not section.has_content()):
        section = replace(section, blocks=[Block("paragraph", value, value), *section.blocks])
    elif value:
        context = value
    _fill(found, section, said.field, heading=section.title, context=shorten(context, MAX_TITLE), depth=0)


def _selects_own_field(inner: Meaning, outer: str, depth: int) -> bool:
    """Return whether a subheading or label selects a field of its own. Most only describe an item of their parent."""
    if inner.field in ("", "group", outer):
        return False
    if inner.field in PROSE and inner.field != "allowed_next_action":
        return outer in PROSE and depth == 0
    return depth == 0 or (outer in ("completed", "passed") and inner.field != "allowed_next_action")


def _fill(found: Found, section: Section, name: str, *, heading: str, context: str, depth: int) -> None:
    blocks = []
    for block in section.blocks:
        said = meaning(block.title) if block.kind == "label" else Meaning()
        if _selects_own_field(said, name, depth):
            fill(found, Section(block.title, blocks=[Block("paragraph", block.text, block.text)]), said)
        else:
            blocks.append(block)
    if name in PROSE:
        _prose(found, blocks, name, heading=heading, title=section.title if depth else "")
    else:
        _list(found, blocks, name, heading=heading, context=context, is_an_item=depth > 0 and bool(context))

    dated = [child for child in section.children if is_session(child.title)] if name in ("planned", "summary") else []
    stale = set(dated) - {latest(dated)}
    for child in section.children:
        said = meaning(child.title)
        if child in stale or (
            said.field != name and not _selects_own_field(said, name, depth) and _contradicts_parent(child, name)
        ):
            found.keep(child.title, child.markdown() or (child.title if child.is_a_statement() else ""))
        elif _selects_own_field(said, name, depth) or (said.field == name and (said.forbids or not context)):
            fill(found, child, said)
        else:
            inner = shorten(": ".join(filter(None, (context, unnumbered(child.title)))), MAX_TITLE)
            if child.is_a_statement():
                _bare_heading(found, child, name, heading=heading, context=context)
            _fill(found, child, name, heading=heading, context=inner, depth=depth + 1)


def _contradicts_parent(section: Section, name: str) -> bool:
    """Return whether a subsection contradicts its parent: `Partly` under `Completed`, `Resolved` under `Blockers`."""
    if section.source.casefold().startswith("<details"):
        return True  # folded away, as old work often is
    if name in ("completed", "passed"):
        statuses = (block.text for block in section.blocks if meaning(block.title).name == meaning("status").name)
        return is_unfinished(section.title) or any(map(is_unfinished, statuses))
    # A long subheading is an item, and may just mention old or finished things, so only its parenthesis is checked.
    title = unnumbered(section.title)
    remark = title if len(title.split()) <= 2 else title.partition("(")[2]
    if name == "decisions" and is_unfinished(remark):
        return True
    return name != "attempted" and (is_over(remark, name) or (name == "planned" and "✅" in title))


def _bare_heading(found: Found, section: Section, name: str, *, heading: str, context: str) -> None:
    if name in PROSE:
        found.add(name, section.title)
    else:
        state, text = boxed(unnumbered(section.title))
        found.place([Item(text, section.source, state)], name, heading=heading, context=context)


def _prose(found: Found, blocks: list[Block], name: str, *, heading: str, title: str) -> None:
    if name == "summary":
        boxes = [block for block in blocks if block.kind == "item" and block.text[:4].lower() in ("[x] ", "[ ] ")]
        found.place(list(items_of(boxes)), name, heading=heading, context=shorten(title, MAX_TITLE))
        taken = set(map(id, boxes))
        blocks = [block for block in blocks if id(block) not in taken]
    if not blocks:
        return
    text = blocks[0].text if len(blocks) == 1 and blocks[0].kind == "item" else written(blocks).strip()
    if denies(text) and name != "summary":
        found.keep(heading, text)
    else:
        found.add(name, f"{title}:\n{text}" if title else text)


def _list(found: Found, blocks: list[Block], name: str, *, heading: str, context: str, is_an_item: bool) -> None:
    """Add blocks to a list field. A subheading over a plain list groups its items, but over prose it makes one item."""
    items = list(items_of(blocks))
    has_prose = any(block.kind not in ("item", "table") for block in blocks)
    mixed = any(item.state for item in items) or (
        name == "completed" and any(admits_unfinished(line) for item in items for line in item.source.split("\n"))
    )
    if is_an_item and has_prose and not mixed and name != "artifacts":
        items = [Item(written(blocks).strip(), written(blocks))]
    found.place(items, name, heading=heading, context=context)
