"""The tag that renders an artifact's content for review, with the comments that were made on its lines."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django import template
from django.utils.safestring import SafeString, mark_safe

from decisions.reviews.line_comments import IN_PLACE_OF_A_REASON, MAX_QUOTE
from handoffs.compare.patches import lines_of, read_patch
from handoffs.compare.revisions import Revision
from handoffs.document import Artifact
from handrail.rendering import numbered, plans
from handrail.rendering.highlighting import Highlighter, language_of
from handrail.rendering.markdown import ParseBudget
from handrail.templatetags.rendering import for_the_page
from handrail.web.line_drafts import version_of

# An open page asks for itself again with this header when someone scrolls to code that has no colours yet.
ALL_COLOURS = "X-Highlight"
MOST_HIGHLIGHTED = 500_000

register = template.Library()


@dataclass
class Content:
    version: str
    counts: str = ""
    files: list[str] = field(default_factory=list)  # those that a diff names
    revision: str = ""
    revision_counts: str = ""
    revision_has_comments: bool = False
    rendered: str | None = None
    listing: str = ""
    has_comments: bool = False  # other than those in `revision`
    listing_has_comments: bool = False
    other_comments: str = ""  # on lines that are not shown


@register.simple_tag(takes_context=True)
def artifact_content(context: template.Context, item: Artifact, form: str, revision: Revision | None) -> Content:
    budget = for_the_page(context, numbered.Budget, lambda: _budget(context))
    content, lines = Content(version_of(item)), lines_of(item.content)
    comments = _comments(context, item, content.version, lines)
    if revision and revision.lines:
        content.revision_has_comments = any(line.number in comments for line in revision.lines)
        content.revision = numbered.diff(revision.lines, item.path, comments, budget)
        content.revision_counts = numbered.counts(revision.lines)
    content.has_comments = bool(comments)
    if form == "markdown" and not context.get("on_paper"):
        content.rendered = plans.plan(item.content, comments, for_the_page(context, ParseBudget, ParseBudget), budget)
    waiting = len(comments)
    if form == "diff":
        patch = list(read_patch(item.content))
        content.counts, content.listing = numbered.counts(patch), numbered.diff(patch, item.path, comments, budget)
        content.files = list(dict.fromkeys(line.file for line in patch if line.file))
    else:
        content.listing = numbered.text(lines, language_of(item.path, item.type), comments, budget)
    content.listing_has_comments = len(comments) < waiting
    content.other_comments = mark_safe("".join(comments.values()))
    return content


@register.filter
def written_reason(outcome: dict[str, Any] | None) -> str:
    """Return an outcome's reason, unless it only points to the comments on lines."""
    reason = str((outcome or {}).get("reason") or "")
    return "" if reason == IN_PLACE_OF_A_REASON else reason


def _budget(context: template.Context) -> numbered.Budget:
    request = context.get("request")
    wants_all = request is not None and ALL_COLOURS in request.headers
    return numbered.Budget(Highlighter(MOST_HIGHLIGHTED)) if wants_all else numbered.Budget()


def _comments(context: template.Context, item: Artifact, version: str, lines: list[str]) -> numbered.Comments:
    """Render the comments of the card's verdicts, and this person's drafts if the request carried any."""
    review, html = context.get("review"), defaultdict[int, str](str)
    verdicts = for_the_page(context, ("verdicts", review.pk), lambda: list(review.verdicts.all())) if review else []
    for comment in (comment for verdict in verdicts for comment in verdict.detail.get("comments", ())):
        if comment["artifact"] == item.path:
            # A sign-off takes in newer work, so a first approver's comment can be about a line that has gone.
            now = lines[comment["line"] - 1] if comment["line"] <= len(lines) else None
            is_outdated = now is None or now[:MAX_QUOTE] != comment["quote"][:MAX_QUOTE]
            html[-1 if is_outdated else comment["line"]] += _render(
                context, "line_comment", comment=comment, is_outdated=is_outdated
            )
    for index, draft in enumerate(context.get("drafts") or ()):
        if draft.version == version:
            html[draft.line] += _render(context, "line_draft", draft=draft, index=index)
    return dict(html)


def _render(context: template.Context, name: str, **values: Any) -> SafeString:
    assert context.template is not None
    with context.push(values):
        return context.template.engine.get_template(f"cards/parts/{name}.html").render(context)
