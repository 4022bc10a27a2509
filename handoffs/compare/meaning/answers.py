"""Whether something that an agent reports answers a question that was open."""

from handoffs.compare.meaning.alignment import aligned
from handoffs.text import lazy_pattern

LEAST_COVERAGE = 0.5
# "Updated the address" reports work on a subject. "Confirmed the address" reports what was learnt about it.
_REPORTS_WORK = lazy_pattern(
    r"(?i)\W*(?:(?:i|we) )?(?:have )?(?!confirmed|verified|checked|learned|established|determined|reproduced|identified"
    r"|discovered|clarified|answered|resolved|traced|measured|counted|decided|agreed|validated|tested|looked|noted)"
    r"(?:\w{2,}ed|made|sent|wrote|rewrote|built|set|put|ran|took|gave)\b"
)
_STILL_OPEN = lazy_pattern(
    r"(?i)\?|\b(?:unknown|unclear|unsure|uncertain|unanswered|unresolved|unconfirmed|unexplained|undecided|tbd|yet"
    r"|(?:a?wait|investigat)(?:ing|ed)|pending|asked|whether|no (?:answer|reply|idea)"
    r"|still (?:have no|do not|don't|need)"
    r"|(?:not|n't) (?:be(?:en)? )?(?:know|known|sure|able|check|test|confirm|verif|establish|determin|find|found)\w*"
    r"|unable|noch (?:nicht|offen|kein\w*)|unklar|unbekannt|todavía no|aún no|pendiente|pas encore|en attente|inconnue?"
    r"|неизвестно|пока не|ещё не)\b|尚未|还没|不清楚|待确认|未确认|不明|未定|調査中|確認中|아직|미정|확인 중"
)
_ASKS_FOR_A_VALUE = lazy_pattern(
    r"(?i)\b(?:who|whose|what|which|when|where|why|how|or|wer|was(?= ist)|wann|warum|wie|welche\w?|qué|cuál|cuándo"
    r"|quién|cómo|quel\w{0,3}|quand|pourquoi|кто|что|когда|почему|како\w+)\b|何|什么|哪|多少|무엇|언제"
)


def is_likely_answer(question: str, report: str) -> bool:
    """Whether the report is about all that was asked. That it also gives the answer is likely, and not certain."""
    if _STILL_OPEN.search(report) or _REPORTS_WORK.match(report):
        return False
    pair = aligned(question, report)
    is_about_another = any(token.kind in ("number", "code") for token in pair.old.unmatched)
    says_more = bool(pair.new.reading.content) and any(token not in pair.partners for token in pair.new.reading.content)
    return pair.old.coverage >= LEAST_COVERAGE and not is_about_another and (says_more or _is_yes_or_no(question))


def is_certain_answer(question: str, report: str) -> bool:
    """Whether the report states, or denies, the whole of a question that can be answered with yes or no."""
    return (
        _is_yes_or_no(question) and is_likely_answer(question, report) and not aligned(question, report).old.own_words
    )


def _is_yes_or_no(question: str) -> bool:
    return not _ASKS_FOR_A_VALUE.search(question)
