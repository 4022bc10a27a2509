"""Reads what is unmistakable in a section whose heading names no field. The rest of it is kept as text."""

import re
from dataclasses import replace
from itertools import islice

from handoffs.parsing.notes.blocks import LABEL_LEVEL, Block
from handoffs.parsing.notes.filling import fill
from handoffs.parsing.notes.found import Found
from handoffs.parsing.notes.items import Item, items_of
from handoffs.parsing.notes.outline import Section, labelled_in, written
from handoffs.parsing.notes.sessions import is_session, latest
from handoffs.parsing.notes.titles import Meaning, is_over, label_meaning, meaning, unnumbered
from handoffs.parsing.vocabulary.names import Match, is_not_in_force, only_lists
from handoffs.parsing.vocabulary.prohibitions import lines_of, sentences_of
from handoffs.parsing.vocabulary.statements import reads_as_a_step
from handoffs.parsing.vocabulary.terms import MAX_TITLE, Terms, simple
from handoffs.text import shorten

# Under an unknown heading, a "Goal" or a "Status" is that of one topic and not of the whole note.
_LISTS = ("planned", "open_questions", "constraints", "decisions", "completed", "attempted", "not_performed")
_ANNOUNCES = Terms("""
    next … step|steps|action|task is|are|will, ^next up, ^next we|i|you, ^what remains is, ^start|continue|proceed with,
    ^proceed to, ^pick up at|with|from, ^the remaining … is,
    siguiente|proximo paso es|sera, nachste* schritt ist|ware, ^als nachstes, prochaine etape est|sera|consiste,
    ^следующии шаг, ^下一步|接下来|接下來, ^次は|次回は|次のステップは, ^다음단계는|다음작업은|다음에는
""")
_RESUMES = Terms("""
    to|and resume|continue, ^resume|resuming|continuing|continuation, ^start here, ^in progress|flight,
    work in progress,
    next session|agent, como retomar|continuar, en curso, weitermachen, in arbeit, reprendre|reprise, en cours,
    как продолжить, в работе, 继续|繼續|进行中|進行中|再開|이어받|이어서|진행중
""")
# Instructions for resuming start with steps like these, which prepare for the work and are not the work.
_PREPARES = Terms("^read|run|check|review|verify|confirm|install|load|ensure|make|ask|restart, ^then read|run|check")
_MAX_SENTENCES = 5000


def read_unknown(found: Found, section: Section) -> list[str]:
    """Read a section's known subsections and labels, its checkboxes and its prohibitions, and keep the rest.

    Return the passages that were kept and are still in force.
    """
    passages: list[str] = []
    rest = _without_what_is_known(found, section, passages)
    found.keep(section.title, rest.markdown())
    return passages


def _without_what_is_known(found: Found, section: Section, passages: list[str]) -> Section:
    if _no_longer_applies(section.title):
        return section
    if section.level == LABEL_LEVEL and not section.source:
        # A label can be the subject of its prohibition, as in "**Production database**: do not touch".
        text = written(section.blocks)
        found.find_prohibitions(text, subject=section.title)
        passages.append(text)
        return section
    found.find_prohibitions(unnumbered(section.title))
    labelled, blocks = labelled_in(section.blocks, lambda title: _names_a_list(label_meaning(title), as_label=True))
    for part in labelled:
        said = meaning(part.title)
        # The label of a constraint often says whose it is or how firm, as "User preference" does.
        fill(found, part, said, topic=part.title if said.field == "constraints" else "")
    blocks = _without_checklists(found, blocks, section.title)
    text = written(block for block in blocks if block.kind not in ("code", "table", "unclosed"))
    if found.find_prohibitions(text) == [block.text for block in blocks]:
        blocks = []
    passages.append(text)

    entries = [child for child in section.children if is_session(child.title)]
    superseded = set(entries) - {latest(entries)}
    children = []
    for child in section.children:
        said = label_meaning(child.title) if child.level == LABEL_LEVEL else meaning(child.title)
        if child in superseded:
            children.append(child)
        elif _names_a_list(said, as_label=child.level == LABEL_LEVEL) or said.field == "artifacts":
            fill(found, child, said)
        elif (rest := _without_what_is_known(found, child, passages)).markdown() or not child.markdown():
            children.append(rest)
    return replace(section, blocks=blocks, children=children)


def _no_longer_applies(title: str) -> bool:
    remark = title.partition("(")[2]
    return (is_not_in_force(title) and len(title.split()) <= 6) or is_over(remark, "") or title.casefold() == "details"


def _names_a_list(said: Meaning, *, as_label: bool) -> bool:
    # In the description of a feature or a procedure, "Then:" and "Fixed:" start a sentence.
    is_everyday = as_label and (said.name in ("then", "queue", "failed", "pending") or said.field == "completed")
    return said.field in _LISTS and not is_everyday


def _without_checklists(found: Found, blocks: list[Block], title: str) -> list[Block]:
    """Read checkboxes, and tables of tasks that give every row a status, as completed or planned work."""
    rest: list[Block] = []
    items: list[Item] = []
    for block in blocks:
        is_box = block.kind == "item" and re.match(r"\[[ xX]\] ", block.text)
        rows = list(items_of([block])) if is_box or (block.kind == "table" and only_lists(title)) else []
        if rows and all(row.state in ("done", "open") for row in rows):
            items += rows
        else:
            rest.append(block)
    context = "" if only_lists(title) or meaning(title).match < Match.WHOLE else shorten(unnumbered(title), MAX_TITLE)
    found.place(items, "planned", heading=title, context=context)
    return rest


def find_next_step(found: Found, passages: list[str], sections: list[Section]) -> None:
    """Find the next step of a note that has no section of them.

    It may be in a sentence that announces it, or else among the instructions for resuming the work.
    """
    lines = (part for passage in passages for _, line in lines_of(passage) for part in re.split(" [·|] ", line))
    for sentence in islice((sentence for line in lines for sentence in sentences_of(line)), _MAX_SENTENCES):
        label, colon, value = sentence.replace("：", ":").partition(":")
        said = label_meaning(label) if colon and value.strip("* ") and len(label) < 60 else Meaning()
        is_labelled = said.field == "planned" and _names_a_list(said, as_label=True)
        if is_labelled or (_ANNOUNCES.search(simple(sentence)) and not sentence.endswith((":", "："))):
            text = sentence[len(label) + 1 :].lstrip("* ") if is_labelled else sentence
            found.place([Item(text, "")], "planned", heading="", context="")
    if "planned" not in found.values:
        items = (item for each in sections if _RESUMES.search(simple(each.title)) for item in items_of(each.blocks))
        steps = [item for item in items if reads_as_a_step(item.text) and not _PREPARES.search(simple(item.text))]
        found.place([replace(step, source="") for step in steps], "planned", heading="", context="")
