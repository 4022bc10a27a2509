"""Recognising a handoff tool by its name, where the framework has no handoffs of its own."""

import re

from handoffs.text import fold
from handrail.traces.spans.facts import HANDOFF_CALL, NAMES_AGENT, Facts
from handrail.traces.spans.names import name, parsed_object

# A bare `transfer` or `route` is left out, since those more often move money or plan a journey.
_HANDOFF = re.compile(
    r"hand ?(off|over)( (tool|task|conversation))?|(hand ?off|hand ?over|transfer|route|switch)( to)?( next)? agent"
)
_HANDOFF_TO = re.compile(r"(hand ?off|hand ?over|transfer)(?: back)? to (.+)")
_RECEIVER_ARGUMENTS = ("to", "agent", "agent name", "to agent", "target", "target agent", "next agent", "destination")


def read_tool(tool: str, arguments: str | None, facts: Facts) -> None:
    """If the tool is named like a handoff, set a sign on `facts`.

    Only the next agent's span can confirm the transfer.
    """
    words = _words(tool)
    if _HANDOFF.fullmatch(words):
        given = {_words(key[:40]): value for key, value in parsed_object(arguments).items()}
        receiver = name(*(given.get(key) for key in _RECEIVER_ARGUMENTS))
        # Anything that does not look like an agent's name, such as an email address, is content and is not kept.
        facts.sign, facts.intended = HANDOFF_CALL, receiver if re.fullmatch(r"[\w .-]{1,64}", receiver) else ""
    elif named := _HANDOFF_TO.fullmatch(words):
        # `transfer_to_savings` may be an ordinary tool.
        facts.sign, facts.intended = NAMES_AGENT if named[1] == "transfer" else HANDOFF_CALL, named[2]


def is_same_name(one: str, other: str) -> bool:
    """Compare without case or separators, since a tool's name turns `QA Lead` into `qa_lead`."""
    return _words(one).replace(" ", "") == _words(other).replace(" ", "")


def may_mean(intended: str, agent: str) -> bool:
    """Whether a receiver that a tool mentions can be this agent, as `billing` can be `Billing Agent`."""
    shorter, longer = sorted((set(_words(text).split()) - {"agent"} for text in (intended, agent)), key=len)
    return is_same_name(intended, agent) or (bool(shorter) and shorter <= longer)


def is_a_person(intended: str) -> bool:
    return not {"human", "person", "user"}.isdisjoint(_words(intended).split())


def _words(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return " ".join(re.findall(r"[^\W_]+", fold(spaced)))
