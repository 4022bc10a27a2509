"""Reads a section with a recognized heading, and its subsections, into the document's field."""

from collections import defaultdict
from dataclasses import replace

from handoffs.parsing.notes import evidence
from handoffs.parsing.notes.blocks import LABEL_LEVEL, Block
from handoffs.parsing.notes.found import PROSE, Found
from handoffs.parsing.notes.items import Item, admits_unfinished, boxed, items_of
from handoffs.parsing.notes.outline import Section, labelled_in, written
from handoffs.parsing.notes.placeholders import denies, says_nothing
from handoffs.parsing.notes.sessions import is_session, latest
from handoffs.parsing.notes.titles import Meaning, is_over, is_unfinished, label_meaning, meaning, unnumbered
from handoffs.parsing.vocabulary.names import Match, explains, is_not_in_force, only_lists
from handoffs.parsing.vocabulary.prohibitions import is_prohibition, starts_with_a_prohibition
from handoffs.parsing.vocabulary.statements import is_settled, reads_as_a_step
from handoffs.parsing.vocabulary.terms import MAX_TITLE
from handoffs.text import shorten


def fill(found: Found, section: Section, said: Meaning, *, topic: str = "") -> None:
    """Read a section into its field. `topic` is put before each of its items."""
    value = "" if says_nothing(said.value) else said.value
    if said.forbids and not section.has_content():
        if section.is_bare and (value or len(section.title.split()) > 3) and is_prohibition(section.title):
            found.add("constraints", section.title)
        return
    context = unnumbered(section.title) if said.forbids else topic
    if value and (said.field in PROSE or not section.has_content()):
        section = replace(section, blocks=[Block("paragraph", value, value), *section.blocks])
    elif value and not said.forbids:
        context = value
    _fill(found, section, said, heading=section.title, context=shorten(context, MAX_TITLE), depth=0)


def _selects_own_field(inner: Meaning, outer: str, depth: int) -> bool:
    """Return whether a subheading or label selects a field of its own. Most only describe an item of their parent."""
    if inner.field in ("", "group", outer):
        return False
    if inner.field in PROSE and inner.field != "allowed_next_action":
        return outer in PROSE and depth == 0
    if inner.forbids or outer in PROSE:
        return True
    if inner.match == Match.PLACED:
        return outer == "completed" and inner.field in ("planned", "artifacts")
    return depth == 0 or (outer in ("completed", "passed") and inner.field != "allowed_next_action")


def _fill(found: Found, section: Section, said: Meaning, *, heading: str, context: str, depth: int) -> None:
    name = said.field
    labelled, blocks = labelled_in(
        section.blocks,
        lambda title: _selects_own_field(label_meaning(title), name, depth),
        in_lists=name in ("summary", "goal"),
    )
    for part in labelled:
        fill(found, part, meaning(part.title))
    if said.also and not context:
        blocks = _share_out(found, blocks, said, heading=heading)
        name = _default_field(said)
    if name in PROSE:
        _prose(found, blocks, name, heading=heading, title=section.title if depth else "")
    else:
        if depth == 0 and any(child.blocks for child in section.children):
            blocks = _without_opening_remark(found, replace(section, blocks=blocks), name, heading=heading)
        _list(found, blocks, replace(said, field=name), heading=heading, context=context, depth=depth)

    dated = [child for child in section.children if is_session(child.title)] if name in ("planned", "summary") else []
    stale = set(dated) - {latest(dated)}
    for child in section.children:
        inner = label_meaning(child.title) if child.level == LABEL_LEVEL else meaning(child.title)
        selects = _selects_own_field(inner, name, depth)
        title = unnumbered(child.title)
        is_same = inner.field == name and (inner.forbids or (inner.match == Match.WHOLE and not context))
        if child in stale or (not (is_same or selects) and _contradicts_parent(child, name)):
            found.keep(child.title, child.markdown() or (child.title if child.is_a_statement() else ""))
            _read_open_work(found, child, name)
        elif name == "artifacts" and evidence.starts_with_a_path(title):
            found.place([Item(f"{title} {child.markdown()}".strip(), child.source)], name, heading=heading, context="")
        elif selects or is_same:
            fill(found, child, inner)
        elif name not in PROSE and _is_background(child, name):
            found.keep(f"{heading}: {child.title}", child.markdown())
            found.find_prohibitions("" if is_not_in_force(title) else child.markdown())
        elif only_lists(title) and depth == 0 and not said.forbids:
            _fill(found, child, said, heading=heading, context="", depth=depth + 1)
        else:
            if child.is_a_statement():
                _bare_heading(found, child, name, heading=heading, context=context)
            within = shorten(": ".join(filter(None, (context, title))), MAX_TITLE)
            part = _as_one_item(child) if name in ("planned", "open_questions", "decisions", "attempted") else child
            _fill(found, part, replace(said, field=name, also=()), heading=heading, context=within, depth=depth + 1)


def _as_one_item(section: Section) -> Section:
    """Fold a subsection's bold lines into its prose, where they only divide the description of one item."""
    if not any(block.kind in ("paragraph", "label") for block in section.blocks):
        return section
    blocks, children = list(section.blocks), []
    for child in section.children:
        if child.level == LABEL_LEVEL and not (
            child.children or label_meaning(child.title).field or explains(child.title)
        ):
            blocks += [Block("paragraph", child.source, child.source), *child.blocks]
        else:
            children.append(child)
    return replace(section, blocks=blocks, children=children)


def _is_background(section: Section, name: str) -> bool:
    """Return whether a subsection gives reasons or options. Under decisions, "Why SQLite" is the decision itself."""
    title = unnumbered(section.title)
    is_short = len(title.split()) <= 2
    if name in ("decisions", "open_questions", "constraints", "completed", "attempted") and not is_short:
        return False
    return explains(title) or (is_short and name != "planned" and is_not_in_force(title))


def _read_open_work(found: Found, section: Section, name: str) -> None:
    """Read what remains of work that is listed as completed, but marked as only partly so."""
    if name == "completed" and not is_session(section.title) and not is_over(section.title, name):
        for child in section.children:
            if (said := meaning(child.title)).field in ("planned", "open_questions"):
                fill(found, child, said)


def _default_field(said: Meaning) -> str:
    """Return the field for the items of a heading with two meanings that do not show which one they have."""
    fields = (said.field, *said.also)
    if "summary" in fields and said.field != "goal":
        return "summary"
    # Calling finished work planned, or planned work finished, is worse than calling either a summary.
    return "summary" if "completed" in fields and {"planned", "open_questions"} & set(fields) else said.field


def _share_out(found: Found, blocks: list[Block], said: Meaning, *, heading: str) -> list[Block]:
    """Place the blocks whose wording shows which of their heading's meanings they have. Return the others."""
    fields, default = (said.field, *said.also), _default_field(said)
    shares: dict[str, list[Block]] = defaultdict(list)
    for block in blocks:
        name = default
        if block.kind in ("item", "paragraph") and not block.text.endswith((":", "：")):
            if "open_questions" in fields and block.text.rstrip("*_ ").endswith(("?", "？")):
                name = "open_questions"
            elif "planned" in fields and reads_as_a_step(block.text):
                name = "planned"
            elif "constraints" in fields and starts_with_a_prohibition(block.text):
                name = "constraints"
            elif "artifacts" in fields and evidence.starts_with_a_path(block.text):
                name = "artifacts"
        shares[name].append(block)
    for name in (name for name in shares if name != default):
        found.place(list(items_of(shares[name])), name, heading=heading, context="")
    return shares[default]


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
    if name in ("planned", "open_questions") and ("✅" in title or title.startswith("~~") or is_settled(title)):
        return True
    return name != "attempted" and is_over(remark, name)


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
        found.find_prohibitions(text)


def _list(found: Found, blocks: list[Block], said: Meaning, *, heading: str, context: str, depth: int) -> None:
    """Add blocks to a list field. A subheading over a plain list groups its items, but over prose it makes one item."""
    name = said.field
    if depth == 0 and _is_one_introduced_list(blocks, name):
        introduction, *blocks = blocks
        context = ": ".join(filter(None, (context, shorten(introduction.source, MAX_TITLE).rstrip(":："))))
    items = list(items_of(blocks))
    has_prose = any(block.kind not in ("item", "table") for block in blocks)
    mixed = any(item.state for item in items) or (
        name == "completed" and any(admits_unfinished(line) for item in items for line in item.source.split("\n"))
    )
    if depth > 0 and context and has_prose and not mixed and name != "artifacts":
        items = [Item(written(blocks).strip(), written(blocks))]
    elif not all(item.is_prose for item in items):
        remarks = "\n\n".join(item.source for item in items if _is_a_remark(item, name))
        found.keep(heading, remarks)
        found.find_prohibitions(remarks)
        items = [item for item in items if not _is_a_remark(item, name)]
    found.place(items, name, heading=heading, context=context, forbids=said.forbids)


def _without_opening_remark(found: Found, section: Section, name: str, *, heading: str) -> list[Block]:
    """Set aside a lone paragraph above a section's subsections, if it only introduces them."""
    items = list(items_of(section.blocks))
    if len(items) != 1 or not items[0].is_prose or starts_with_a_prohibition(items[0].text):
        return section.blocks
    has_lists = any(block.kind == "item" for child in section.children for block in child.blocks)
    is_a_remark = has_lists and name not in ("planned", "decisions") and _is_a_remark(items[0], name)
    if not (is_a_remark or items[0].text.endswith((":", "："))):
        return section.blocks
    found.keep(heading, items[0].source)
    found.find_prohibitions(items[0].source)
    return []


def _is_one_introduced_list(blocks: list[Block], name: str) -> bool:
    """Return whether a section is a short line such as "In this order:" and then its items."""
    if len(blocks) < 3 or name not in ("planned", "open_questions", "artifacts", "completed"):
        return False
    first, *rest = blocks
    introduces = first.kind == "paragraph" and first.source.endswith((":", "：")) and len(first.source) < MAX_TITLE
    return introduces and all(block.kind == "item" for block in rest) and not is_prohibition(first.source)


def _is_a_remark(item: Item, name: str) -> bool:
    """Return whether a paragraph beside a list only comments on it, as "These are in no order" does."""
    if not item.is_prose or name in ("artifacts", "constraints") or item.text.startswith("**"):
        return False
    if "\n" in item.text and any(line.endswith((":", "：")) for line in item.text.split("\n")):
        return False
    if name == "planned":
        return not reads_as_a_step(item.text)
    return not (name == "open_questions" and item.text.endswith(("?", "？")))
