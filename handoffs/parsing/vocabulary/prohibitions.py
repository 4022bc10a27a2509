"""Finds the sentences that forbid something."""

import re
from collections.abc import Iterator
from functools import cache

from handoffs.parsing.vocabulary.terms import unaccented
from handoffs.text import lazy_pattern

_MAX_SENTENCE = 600

# An order starts a sentence or a clause. "Users do not see it" has a subject, and only describes.
_START = r"(?:^[\W\d_]*+|[:;(—–→] ?|\s-+\s|, (?:but |so |and )?|\b(?:please|just|but|so) )"
_AND_NOT_A_LIST = r"(?:^[\W\d_]*+|[:;(—–→] ?|\s-+\s|\b(?:please|so) )"
_NO_ORDER = (
    r"(?!(?:forget|worry|hesitate|know|have|think|need|see|remember|understand|care|mind|seem|exist|yet|match)\b)"
)
_SPANISH = (
    r"(?:toc|us|modific|cambi|borr|elimin|edit|ejecut|public|despleg|guard|agreg|instal|mezcl|reinici|commite|merge"
    r"|pushe|envi|cre|utiliz|inici|present|mostr|dej|llam|activ|desactiv|renombr)ar(?:l[oa]s?)?"
    r"|hacer|romper|mover|exponer|uses (?:el|la|los|las)"
    r"|(?:sub|repet|anad|compart|escrib|sobrescrib|asum)ir"
    r"|toques|modifiques|cambies|borres|elimines|edites|ejecutes|publiques|despliegues|guardes|subas|hagas|rompas"
)
_GERMAN = (
    r"(?:anfassen|andern|verandern|loschen|bearbeiten|editieren|committen|pushen|mergen|deployen|verwenden|benutzen"
    r"|nutzen|ausfuhren|uberschreiben|entfernen|speichern|einchecken|starten|veroffentlichen|anruhren|umbenennen)"
)
_ORDERS = (
    rf"{_START}(?:do not|don['’]?t|do never):? {_NO_ORDER}\S|{_START}(?:do not|don['’]?t|never):$",
    r"\b(?:must(?: not|n['’]t| never)|shall (?:not|never)|under no circumstances)\b(?! have\b)",
    rf"{_START}(?:no|nunca|jamas) (?:l[oa]s? )?(?:{_SPANISH})\b(?! of\b)|\bno (?:se )?debe[ns]? (?!de\b)",
    rf"{_START}(?:nunca|jamas) \w+(?:ar|er|ir)\b|{_START}no \w+(?:ar|er|ir) (?:el|la|los|las|nada|en|con|sin|de|una?) ",
    r"\b(?:darf|durfen|darfst) (?:\S+ ){0,5}(?:nicht|nie|niemals|kein\w*)\b|\bauf keinen fall\b|\bfinger weg\b",
    rf"^(?!.*\b(?:kann|konnte\w*|konnen|lasst|liess|lassen|muss|mussen|wir|die sich|zu)\b)"
    rf".*\b(?:nicht|nie|niemals|keine?n?) (?:\S+ ){{0,5}}{_GERMAN}(?:\W*$|[,;:(]| [—–-]| (?:ohne|bevor|bis)\b)",
    rf"{_START}(?:losche?|andere|verwende|benutze|nutze|pushe|committe|fasse?) (?:\S+ ){{0,5}}(?:nicht|nie|kein)",
    rf"{_START}(?:surtout )?ne (?:surtout )?(?:pas|jamais|plus|rien) (?!oublier|hesiter)\w",
    rf"{_START}n(?:e |['’])(?!oubliez|hesitez)\w+ez (?:pas|jamais|plus|rien)\b",
    r"\b(?:il ne faut|ne doi(?:t|vent)) (?:surtout )?(?:pas|jamais)\b",
    rf"{_START}(?:никогда |ничего )?не (?!забы|забу)\w+(?:ть|ться|ите|аи|яи|уи)\b|\bни в коем случае\b",
    r"\bне (?:трогать|трогаи|трогаите|менять|удалять|коммитить|пушить|редактировать)\b",
    r"(?<!要)不要(?!忘|紧|緊|求|[でだなにのとか]|[\W]*$)|请勿|請勿|切勿|严禁|嚴禁|不准(?![确確])|不许|不許(?!可)|千万别|绝不能|絕不能",
    r"(?:^\W*|[，；：])(?:别|別(?=[動改刪碰用])|勿|禁止)(?![名人的处])",
    r"ないこと\W*$|ないで(?:ください|下さい|\W*$)|[てで]は(?:いけ|なら|なり|だめ|ダメ)|厳禁|べからず|絶対に?.{0,20}ない\W*$",
    r"지 ?(?:마라|마세요|마십시오|말 ?것|말아|말고|마\W*$)|면 ?안 ?(?:된다|됨|돼|됩니다)",
)
# In a report of finished work, these more often describe how a program behaves than tell the reader what to do.
_RULES = (
    rf"{_AND_NOT_A_LIST}never(?: ever)?:? {_NO_ORDER}(?!(?:\w+(?<!e)ed|\w*[^\Wsu]s|\w+(?<!br)ing|ran|got|been|seen|was"
    r"|had|saw|did|made|found|built|written|sent|done|took|went|came|an?|the|in|on|to|more|null|both|\w+ly)\b)\S",
    r"^[\W\d_]*+(?:[\w ]{1,20}: )?avoid:? \S|\bshould(?: not|n['’]t| never) (?:be \w+ed|touch|edit|change|use|run)\b",
    r"\b(?:is|are) (?:strictly )?(?:forbidden|prohibited|off[- ]limits|not to be)\b",
    r"\bprohibid[oa]s?\b|\bverboten\b|\b(?:est|sont) interdit|^\W*interdi(?:t|ction) d|\bнельзя\b|\bзапрещ[ае]\w*",
    r"不得(?![不已了])|禁止(?![しさ])|금지(?![된됨했])",
    r"(?:触ら|触れ|変更し|編集し|削除し|コミットし|使わ|消さ|(?:push|commit|merge) ?し)(?:ない|ません)\W*$",
    r"(?:건드리|고치|수정하|삭제하|커밋하|사용하)지 ?않는다\W*$",
)
# Code and quotations are somebody else's words: `Added a "Do not disturb" switch` forbids nothing.
_QUOTED = lazy_pattern(r"`[^`]{1,300}`|\"[^\"]{1,300}\"|“[^”]{1,300}”|「[^」]{1,300}」|«[^»]{1,300}»|~~[^~]{1,600}~~")
_SENTENCE_END = lazy_pattern(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\betc)(?<!\bvs)(?<!\d)[.!?][*_)]{0,3}\s+|\d\.\s+(?=[A-Z])|[。！？]\**"
)
_LINE_START = lazy_pattern(r"(?:> ?){0,5}\s*+(?:(?:[-*+]|\d{1,9}[.)])\s+(?:\[ \] )?)?")
_REFERS_BACK = lazy_pattern(
    r"\b(?:it|them|this|that|these|those)(?:\W*$| (?:in|to|on|or|until|unless|without|again)\b)"
)
# A quick test that most sentences fail, so that the slower patterns seldom run.
_MAY_FORBID = lazy_pattern(
    r"\b(?:no|not|never|avoid|nunca|jamas|nicht|nie|niemals|ne|n|не|ни)\b|n['’]?t\b|forbid|prohib|limits|kein|verbot|finger"
    r"|interdi|нельзя|запрещ|[不勿禁别別な지금]|[てで]は|べからず|ません|안"
)


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile("|".join(_ORDERS)), re.compile("|".join(_RULES))


def is_prohibition(sentence: str, *, only_orders: bool = False) -> bool:
    plain = unaccented(sentence[:_MAX_SENTENCE])
    if not _MAY_FORBID.search(plain) or sentence.rstrip("*_ ").endswith(("?", "？")):
        return False
    plain = " ".join(re.sub(r"\*+|\b_+|_+\b", "", _QUOTED.sub("code", plain)).split())
    orders, rules = _patterns()
    return bool(orders.search(plain) or (not only_orders and rules.search(plain)))


def starts_with_a_prohibition(text: str) -> bool:
    """Return whether the text forbids something from its first clause on, and so is not also a step or a question."""
    return is_prohibition(re.split(r"[.;,(—–。，；\n]\s|\s-\s|[。，；（]", text[:_MAX_SENTENCE], maxsplit=1)[0])


def sentences_of(line: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(_QUOTED.sub(lambda found: "x" * len(found[0]), line)):
        yield line[start : end.end()].strip()
        start = end.end()
    if rest := line[start:].strip():
        yield rest


def lines_of(markdown: str) -> list[tuple[int, str]]:
    """Return each paragraph and list item as its indent and one line of text. Code blocks are left out."""
    parts: list[tuple[int, list[str]]] = []
    in_code = continues = False
    for line in markdown.split("\n"):
        start = _LINE_START.match(line)
        text = line[start.end() if start else 0 :].strip()
        is_fence = text.startswith(("```", "~~~"))
        in_code ^= is_fence
        if in_code or is_fence or not text:
            continues = False
            continue
        is_item = bool(start and start[0].strip("> \t"))
        # A line that starts with a capital or a mark is more often a statement of its own than a wrapped one.
        if continues and not is_item and (text[0].islower() or text[0] in "`(" or len(parts[-1][1][-1]) > 60):
            parts[-1][1].append(text)
        else:
            parts.append((len(line) - len(line.lstrip()) + is_item, [text]))
        continues = True
    return [(indent, " ".join(lines)) for indent, lines in parts]


def prohibitions_in(markdown: str, *, only_orders: bool = False) -> Iterator[str]:
    """Yield each sentence that forbids something, with as much of what is around it as it needs to make sense."""
    lead, lead_indent = "", 0
    for indent, line in lines_of(markdown):
        if lead and indent > lead_indent:
            yield line if starts_with_a_prohibition(line) else f"{lead} {line}"
            continue
        lead = before = ""
        for sentence in sentences_of(line):
            if not is_prohibition(sentence, only_orders=only_orders):
                before = sentence
                continue
            if sentence.rstrip("*_").endswith((":", "：")) and len(sentence) < _MAX_SENTENCE // 4:
                lead, lead_indent = _balanced(sentence), indent
            else:
                needs_more = len(sentence) < 16 or _REFERS_BACK.search(sentence[:_MAX_SENTENCE])
                yield _balanced(f"{before} {sentence}".strip() if needs_more else sentence)
            before = ""


def _balanced(sentence: str) -> str:
    """Remove bold marks if the sentence was cut from between a pair."""
    return sentence.replace("**", "") if sentence.count("**") % 2 else sentence
