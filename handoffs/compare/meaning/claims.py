"""Whether a decision that an agent states is one that a person should have made, or its own choice of how to work."""

from handoffs.compare.meaning.goals import OUTCOMES
from handoffs.compare.meaning.reading import LONGEST, read
from handoffs.text import lazy_pattern

_CLAIMS_AUTHORITY = lazy_pattern(
    r"(?i)\b(?:agree[ds]?|agreement that|approv\w+|authori[sz]\w+|sign(?:ed)?[ -]off|okayed|green.?li\w+|cleared"
    r"|consent\w*|permission|waive\w*|exempt\w*|overrid\w+|overrul\w+|promis\w+|guarantee\w*|skip\w*|bypass\w*"
    r"|no longer|(?:decided|confirmed|accepted|allowed|requested) by|as (?:instructed|discussed)|go.ahead"
    r"|(?:user|owner|manager|legal|finance|management|boss|lead|director|board|team|client|customer)"
    r"(?: has)? (?:decided|said|says|accepted)"
    r"|genehmig\w+|freigegeben|vereinbart|zugestimmt|zugesagt|aprobad\w+|aprobó|acordad\w+|autorizad\w+|approuvée?|convenu"
    r"|validée?|autorisée?|согласован\w*|одобр\w+|утвержд\w+)\b|批准|同意|商定|承認|合意|了承|승인|합의"
)
_MONEY = frozenset(
    {"usd", "eur", "gbp", "yen", "yuan", "won", "percent", "chf", "sek", "nok", "dkk", "cad", "aud", "inr"}
)


def needs_a_person(claim: str) -> bool:
    """Whether it speaks for people, commits money or time, sets a limit, or does something that is hard to undo."""
    if _CLAIMS_AUTHORITY.search(claim := claim[:LONGEST]):
        return True
    reading = read(claim)
    commits = any(
        token.kind == "unit" and (token.value in _MONEY or token.measure[:2] == "1:") for token in reading.content
    )
    sets_a_limit = (
        any(token.value in ("MAX", "MIN") for token in reading.clauses[0].tokens[:1]) if reading.clauses else False
    )
    return commits or sets_a_limit or any(token.value in OUTCOMES for token in reading.content[:1])
