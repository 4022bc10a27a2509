"""Reads architecture decision records, in Michael Nygard's layout and in MADR. One record is one decision."""

import re
from dataclasses import replace

from handoffs.parsing.notes.blocks import LABEL_LEVEL, Block
from handoffs.parsing.notes.filling import fill
from handoffs.parsing.notes.found import Found
from handoffs.parsing.notes.outline import Section, written
from handoffs.parsing.notes.titles import is_past, meaning, names_a_handoff, unnumbered
from handoffs.parsing.vocabulary.cues import NOT_IN_FORCE
from handoffs.parsing.vocabulary.names import Match
from handoffs.parsing.vocabulary.statements import NEGATED
from handoffs.parsing.vocabulary.terms import MAX_TITLE, Terms, simple
from handoffs.text import shorten

_PARTS = {
    "outcome": Terms("""
        ^decision outcome, ^chosen option|solution, ^resultado de la decision, ^opcion elegida, ^entscheidungsergebnis,
        ^ergebnis der entscheidung, ^resultat de la decision, ^option choisie|retenue, ^итоговое решение,
        ^决策结果|決策結果|決定結果|결정결과
    """),
    "decision": Terms("""
        ^the|our|final decision$, ^decision$, ^decision and rationale|justification$, ^entscheidung|beschluss$,
        ^решение$, ^принятое решение$, ^决策|決策|决定|決定|決定事項|決定内容|결정|결정사항 decision|$
    """),
    "decisions": Terms("^decisions$"),
    "status": Terms("^status|state|estado|statut|etat|статус$, ^状态|狀態|状態|ステータス|상태 status|$"),
    "context": Terms(
        "^context*|kontext|контекст|background|problem, ^背景|上下文|コンテキスト|文脈|배경|맥락|컨텍스트"
    ),
    "consequences": Terms("""
        consequences|consecuencias|konsequenzen|auswirkungen|последствия, ^considered options, ^options|alternatives$,
        ^options|alternatives considered, ^pros and cons, ^decision drivers, ^confirmation|validation$,
        ^后果|後果|影响|影響|結果|结果|결과|영향 consequences|$
    """),
}
_ACCEPTED = Terms("""
    accepted|approved|adopted|decided|implemented|agreed|active|final|aceptad*|aprobad*|akzeptiert|angenommen,
    beschlossen|accepte*|approuve*|adopte*|принят*|утвержден*,
    接受|采纳|採納|通过|批准|承認|採用|採択|承諾|승인|채택|수락
""")
_PROPOSED = Terms("""
    proposed|proposal|draft|pending|open|discussion|review|propuest*|borrador|vorgeschlagen|entwurf|propose*|brouillon,
    предложен*|черновик, 提议|提議|提案|草案|草稿|待定|検討中|承認待ち|제안|초안|검토
""")
_ENDED = Terms("""
    rejected|deprecated|superseded|superceded|obsolete|withdrawn|abandoned|reverted, replaced by, rechazad*|obsolet*,
    reemplazad*|sustituid*|abgelehnt|veraltet|ersetzt|verworfen|rejete*|remplace*|deprecie*|отклонен*|устарел*|заменен*,
    拒绝|拒絕|废弃|廢棄|弃用|已取代|被取代|却下|廃止|非推奨|置換|거부|기각|폐기|대체됨
""")
_OTHER_LISTS = ("planned", "completed", "open_questions", "constraints", "artifacts", "sources")
_NUMBER = re.compile(r"\W{0,3}(?:adr\W{0,3}\d*|\d{1,5}(?=[.:]| [-—–]))\W*", re.I)
_FIELD = re.compile(r"[-*>|\s]{0,6}\**([^*:：|\n]{1,40})\**[:：|]\**(.*)", re.S)


def take_records(found: Found, section: Section, *, status: str = "") -> None:
    """Read every decision record in a section, and remove it from the section."""
    if _read_record(found, section, status):
        return
    for child in section.children:
        is_undecided = meaning(child.title).field in ("open_questions", "planned") and not _NUMBER.match(child.title)
        if child.level == 1 or not (
            is_undecided or is_past(child.title) or NOT_IN_FORCE.is_all_of(simple(child.title))
        ):
            take_records(found, child, status=status if len(section.children) == 1 else "")
    section.children = [child for child in section.children if child.blocks or child.children or child.is_bare]


def _part(title: str) -> str:
    words = simple(unnumbered(title).partition(":")[0])
    return next((name for name, terms in _PARTS.items() if terms.search(words)), "")


def _parts_of(section: Section) -> list[Section]:
    """Return a section's subsections, after one for each of its lines such as `Status: accepted`."""
    parts = [Section(section.title, section.level)]
    for block in section.blocks:
        is_lines = block.kind in ("paragraph", "label", "table") and all(map(_FIELD.match, block.source.split("\n")))
        for each in [Block("paragraph", line, line) for line in block.source.split("\n")] if is_lines else [block]:
            if (line := _FIELD.match(each.source)) and (each.kind == "label" or _part(line[1])):
                value = line[2].strip(" |\n")
                parts.append(Section(line[1].strip(), LABEL_LEVEL, blocks=[Block("paragraph", value, value)]))
            else:
                parts[-1 if _part(parts[-1].title) != "status" else 0].blocks.append(each)
    return [*parts, *section.children]


def _read_record(found: Found, section: Section, status: str) -> bool:
    if names_a_handoff(section.title) and not _NUMBER.match(section.title):
        return False
    opening, *parts = _parts_of(section)
    kinds = [_part(part.title) for part in parts]
    is_named = section.title[:MAX_TITLE].casefold().lstrip("[").startswith("adr")
    # Other notes have a list of decisions too, so the plural counts only in one that calls itself a record.
    names = [name for name in ("outcome", "decision", "decisions" * is_named) if name and name in kinds]
    decision = parts[kinds.index(names[0])] if names else None
    if decision is None:
        return False
    stated = next((part for part, kind in zip(parts, kinds, strict=True) if kind == "status"), None)
    status = simple(status or (stated.title.partition(":")[2] + " " + stated.markdown() if stated else ""))
    has_status = any(terms.search(status) for terms in (_ACCEPTED, _PROPOSED, _ENDED))
    if not (is_named or "outcome" in kinds or has_status + ("context" in kinds) + ("consequences" in kinds) > 1):
        return False

    # In a file of several records, each one's "Context" needs the name of its record.
    prefix = f"{shorten(section.title, 60)}: " if section.level > 1 else ""
    found.keep(section.title or "Introduction", written(opening.blocks))
    field = _field_for(status)
    for part in parts:
        said = meaning(part.title)
        if part is decision and field:
            _decide(found, section.title, part, field, prefix=prefix)
        elif field and said.match >= Match.PHRASE and said.field in _OTHER_LISTS and not _part(part.title):
            fill(found, part, said)
        else:
            found.keep(prefix + part.title, part.markdown() or said.value)
    section.blocks, section.children, section.is_bare = [], [], False
    return True


def _field_for(status: str) -> str:
    """Return the field for a record with this status, or "" if it was never in force or no longer is."""
    if NEGATED.match(status) or re.search(r"\b(?:super[sc]eded|replaced) by\b", status):
        return ""
    # The first word decides, since the rest may be about another record: "Accepted. Replaces the rejected ADR 2."
    fields = {"decisions": _ACCEPTED, "awaiting_approval": _PROPOSED, "": _ENDED}
    found = [(word.start(), field) for field, terms in fields.items() if (word := terms.search(status))]
    return min(found)[1] if found else "decisions"


def _decide(found: Found, title: str, part: Section, field: str, *, prefix: str) -> None:
    aside = [child for child in part.children if _part(child.title) == "consequences"]
    own = replace(part, children=[child for child in part.children if child not in aside])
    if text := "\n\n".join(filter(None, (meaning(part.title).value, own.markdown()))):
        # "We will do so" says little without the title, which names the subject.
        subject = title[number.end() :] if (number := _NUMBER.match(title)) else title
        found.add(field, f"{subject}: {text}" if subject else text)
        found.find_prohibitions(text if field == "decisions" else "")
    for child in aside:
        found.keep(prefix + child.title, child.markdown())
