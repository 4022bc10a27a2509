"""The search page."""

from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render

from handoffs.text import listed, shorten
from handrail.search import indexer, results
from handrail.search.subjects import SUBJECTS
from handrail.search.words import MOST_TERMS, read_query
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, NumberField, StringField

PAGE_LENGTH, MOST_PAGES = 20, 10
MOST_TYPED = 300
_CATCH_UP = 200  # events indexed during a search; the background job does the rest


class SearchForm(Form):
    q = StringField(strip=True)
    kind = StringField(strip=True)
    project = StringField(strip=True)
    projects = StringField(strip=True)  # part of their name
    page = NumberField()

    def clean_kind(self) -> str:
        kind: str = self.cleaned_data["kind"]
        if kind and kind not in SUBJECTS:
            message = f"There is no kind “{shorten(kind)}”. The kinds are {listed(list(SUBJECTS))}."
            raise ValidationError(message, "unknown_kind")
        return kind


@page("GET")
def search(request: PageRequest) -> HttpResponse:
    data = SearchForm(request.GET).cleaned()
    typed, kind, slug = data["q"], data["kind"], data["project"]
    current_user = request.current_user
    projects = [current_user.enter(slug)] if slug else current_user.projects_named(data["projects"])
    named = results.named_by(typed[:MOST_TYPED], projects) if typed else []
    if len(named) == 1 and not kind and "page" not in request.GET:
        return redirect(named[0].path)

    query, number = read_query(typed[:MOST_TYPED]), min(data["page"] or 1, MOST_PAGES)
    context: dict[str, Any] = {
        "typed": typed,
        "kind": kind,
        "kinds": SUBJECTS,
        "slug": slug,
        "within": "" if slug else data["projects"],
        "projects": projects,
        "choices": projects if current_user.has_many_projects else current_user.roles,
        "named": [result for result in named if number == 1 and kind in ("", result.subject.name)],
        "has_words": bool(query.terms),
        "is_cut": query.is_cut or len(typed) > MOST_TYPED,
        "most_terms": MOST_TERMS,
        "most_typed": MOST_TYPED,
        "number": number,
    }
    if query.terms:
        context["behind"] = indexer.catch_up(projects, most=_CATCH_UP)
        end = number * PAGE_LENGTH
        query, hits = results.hits_or_masks(
            typed[:MOST_TYPED], query, projects, [SUBJECTS[kind]] if kind else [*SUBJECTS.values()], end + 1
        )
        context["results"] = results.results_of(hits[end - PAGE_LENGTH : end], query)
        context["has_older"] = len(hits) > end and number < MOST_PAGES
        context["stopped_at"] = end if len(hits) > end and number == MOST_PAGES else None
    return render(request, "search/page.html", context)
