"""Decides which field each section of a note fills."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from handoffs.parsing.notes import records, sessions, unknown
from handoffs.parsing.notes.blocks import LABEL_LEVEL, Block
from handoffs.parsing.notes.filling import fill
from handoffs.parsing.notes.found import PROSE, Found
from handoffs.parsing.notes.outline import Section, labelled_in
from handoffs.parsing.notes.titles import Meaning, is_past, meaning, names_a_handoff, unnumbered
from handoffs.parsing.vocabulary.names import Match
from handoffs.parsing.vocabulary.terms import simple

# For these fields, a later session replaces an earlier one. For all others, it adds to them.
GOES_STALE = ("goal", "summary", "phase", "planned", "allowed_next_action", "open_questions", "awaiting_approval")


def read_sections(root: Section, *, hands_over: bool, status: str = "") -> Found:
    """Read a whole note. `status` is the one in its front matter, which a decision record may have."""
    note = _Note(hands_over)
    records.take_records(note.found, root, status=status)
    _set_aside_closing_words(root)
    note.open(root, is_top=True)
    found = note.read()
    if "planned" not in found.values and "allowed_next_action" not in found.values:
        unknown.find_next_step(found, [*found.values.get("summary", []), *note.passages], note.unrecognized)
    return found


@dataclass
class _Note:
    hands_over: bool
    known: list[tuple[Section, Meaning]] = field(default_factory=list)
    entry_of: dict[Section, Section] = field(default_factory=dict)  # the session that a section was found in
    found: Found = field(default_factory=Found)
    unrecognized: list[Section] = field(default_factory=list)
    passages: list[str] = field(default_factory=list)  # text that filled no field, but is not out of date

    def meaning(self, section: Section) -> Meaning:
        # "State" is a summary only as a heading. As a label, it just as often means the state of the working tree.
        if simple(section.title) == "state" and section.level < LABEL_LEVEL:
            return Meaning("summary", "state")
        said = meaning(section.title, hands_over=self.hands_over)
        is_a_label = section.level == LABEL_LEVEL and not section.source
        return Meaning() if is_a_label and said.match == Match.PLACED else said

    def has_fields(self, section: Section) -> bool:
        return any(self.meaning(child).field for child in section.descendants())

    def open(self, group: Section, *, is_top: bool) -> None:
        """Classify the contents of a container: the whole note, its title, its latest session or a grouping heading."""
        labelled, prose = _labelled(group.blocks) if is_top else ([], group.blocks)
        is_all_there_is = is_top and not (group.children or labelled or self.known or self.unrecognized)
        if prose and is_all_there_is and not self.found.kept and (not group.title or names_a_handoff(group.title)):
            self.known.append((Section(group.title, blocks=prose), Meaning("summary")))
        elif prose:
            self.unrecognized.append(Section(group.title or "Introduction", blocks=prose))
        for child in labelled:
            self.sort(child)
        filled = [child for child in group.children if child.has_content()]
        entries = [child for child in filled if not self.meaning(child).field and sessions.is_session(child.title)]
        current = sessions.latest(entries)
        superseded = set(entries) - {current}
        for child in group.children:
            if child in superseded:
                self.found.keep(child.title, child.markdown())
            elif is_top and filled and child is filled[0] and self.is_title(child, group):
                self.open_title(child)
            elif child is current and (self.has_fields(child) or len(entries) > 1):
                before = len(self.known)
                self.open(child, is_top=True)
                self.entry_of |= {section: child for section, _ in self.known[before:]}
            else:
                self.sort(child)

    def is_title(self, section: Section, group: Section) -> bool:
        own = self.meaning(section).field
        is_alone = len(group.children) == 1
        if section.level == LABEL_LEVEL or is_past(section.title) or self.known:
            return False
        if section.level == 1 and own and _is_only_a_title(section, group, self.meaning(section)):
            return True
        if own in ("goal", "summary"):
            return is_alone and any(self.meaning(child).field not in ("", own) for child in section.children)
        if own not in ("", "group") or (group.title and section.level != 1):
            return False
        if section is group.children[0] and any(meaning(block.title).field == "goal" for block in section.blocks):
            return True
        return section.level == 1 or names_a_handoff(section.title) or (is_alone and self.has_fields(section))

    def open_title(self, title: Section) -> None:
        said = self.meaning(title)
        is_plain = said.match == Match.WHOLE and not said.value
        if said.field in ("goal", "summary") or (said.field not in ("", "group") and is_plain):
            labelled, prose = _labelled(title.blocks)
            if prose or said.field == "goal":
                self.known.append((replace(title, blocks=prose, children=[]), said))
            title = replace(title, blocks=[], children=[*labelled, *title.children])
        self.open(title, is_top=True)

    def sort(self, section: Section) -> None:
        said = self.meaning(section)
        if said.field == "group" and self.has_fields(section):
            self.open(section, is_top=False)
        elif said.field not in ("", "group"):
            self.known.append((section, said))
        elif section.has_content():
            self.unrecognized.append(section)
        elif section.level == LABEL_LEVEL and section.is_a_statement():
            label, _, value = section.title.partition(": ")
            self.found.keep(label, value or label)
            self.found.find_prohibitions(section.title)

    def stale(self) -> set[Section]:
        """Return the sections that compete with another for the same field, except one that is clearly the latest."""
        rivals: dict[object, list[Section]] = defaultdict(list)
        for section, said in self.known:
            if said.field in GOES_STALE and (section.has_content() or section.says_itself() or not section.is_bare):
                # "Next steps (server)" and "Next steps (client)" are about different things.
                name = said.name if sessions.is_session(section.title) else simple(unnumbered(section.title))
                rivals[said.field, name, section.level == LABEL_LEVEL].append(section)
                rivals[said.field].append(section)
        stale: set[Section] = set()
        for key, sections in rivals.items():
            across_sessions = len({self.entry_of.get(section) for section in sections}) > 1
            if across_sessions or (isinstance(key, tuple) and len(sections) > 1):
                stale |= set(sections) - {sessions.latest(sections)}
        return stale

    def read(self) -> Found:
        stale = self.stale()
        for section, said in self.known:
            if section in stale:
                self.found.keep(section.title, section.markdown() or said.value)
            else:
                fill(self.found, section, said)
        for section in self.unrecognized:
            self.passages += unknown.read_unknown(self.found, section)
        return self.found


def _is_only_a_title(section: Section, group: Section, said: Meaning) -> bool:
    """Return whether a top heading that seems to name a field, as "What's next for the shop" does, is a title."""
    if section is not next(child for child in group.children if child.level != LABEL_LEVEL):
        return False
    if sum(child.level == 1 for child in group.children) > 1:
        return False
    has_sections = any(child.level != LABEL_LEVEL for child in section.children)
    if said.field in ("goal", "summary"):
        return has_sections and (said.match < Match.WHOLE or (said.field == "summary" and bool(said.value)))
    return (has_sections and not said.forbids) or said.match == Match.PLACED


def _labelled(blocks: list[Block]) -> tuple[list[Section], list[Block]]:
    return labelled_in(blocks, lambda _: True)


def _set_aside_closing_words(root: Section) -> None:
    """Move a paragraph after the note's last list to its own section, since it is usually a closing remark."""
    *_, last = root, *root.descendants()
    is_a_list = meaning(last.title).field not in ("", "group", *PROSE)
    if is_a_list and last.level and [block.kind for block in last.blocks[-2:]] == ["item", "paragraph"]:
        root.children.append(Section("Closing words", LABEL_LEVEL, blocks=[last.blocks.pop()]))
