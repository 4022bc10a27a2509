"""Briefings, which an agent reads before it starts work. They are gathered from the database, trimmed and rendered."""

import json

from decisions.briefings import markdown
from decisions.briefings.budget import fit
from decisions.briefings.model import Briefing

DEFAULT_BUDGET = 12_000


def as_markdown(briefing: Briefing, max_chars: int = DEFAULT_BUDGET) -> str:
    return fit(briefing, markdown.render, max_chars)


def as_json(briefing: Briefing, max_chars: int = DEFAULT_BUDGET) -> str:
    return fit(briefing, lambda fitted: json.dumps(fitted.as_json(), ensure_ascii=False), max_chars)
