"""The words of the weekly mail. It has figures and the names of people and rules, and nothing that an agent wrote."""

from django.urls import reverse

from handrail.insights.waits import in_words
from handrail.notifications.wording.escaping import escape_for_message
from handrail.rendering.text import counted
from handrail.reports import states
from handrail.reports.periods import Period
from handrail.reports.times import VerdictTime, times_in
from handrail.web.links import site_url

SHOWN = 10


def wording(week: Period) -> list[str]:
    """Return the subject, followed by the paragraphs."""
    counts, times = states.count(week), times_in(week)
    name, days = escape_for_message(week.project.name, 60), f"{week.first_day} to {week.last_day}"
    page = site_url() + reverse("insight_report", args=[week.project.slug])
    paragraphs = [
        f"Agents in {name} asked for {counted(counts.total, 'action')} from {days} (UTC).",
        "\n".join(f"{label}: {number:,}" for _, label, number in counts.by_state),
        _under("Results", [f"{label}: {number:,}" for label, number in counts.by_result]),
        f"Time to a verdict: {_figures(times.overall)}." if times.overall else "Nobody gave a verdict.",
        _under("By reviewer", _lines(times.by_reviewer)),
        _under("By rule", _lines(times.by_rule)),
        f"Each action, and the figures as CSV:\n{page}?since={week.first_day}&until={week.last_day}",
    ]
    return [f"The week in {name}, {days}: {counted(counts.total, 'action')}", *filter(None, paragraphs)]


def _under(heading: str, lines: list[str]) -> str:
    return "\n".join([heading, *(f"  {line}" for line in lines)]) if lines else ""


def _lines(rows: list[VerdictTime]) -> list[str]:
    lines = [f"{escape_for_message(row['name'], 80)}: {_figures(row)}" for row in rows[:SHOWN]]
    return [*lines, f"The report has {len(rows) - SHOWN:,} more."] if rows[SHOWN:] else lines


def _figures(row: VerdictTime) -> str:
    median, p90 = in_words(row["median_seconds"]), in_words(row["p90_seconds"])
    return f"{counted(row['verdicts'], 'verdict')}, median {median}, 90th percentile {p90}"
