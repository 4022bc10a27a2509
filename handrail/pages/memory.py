"""Shared memory: its keys, and each key's history."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from handoffs.projects import memory
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, StringField


class MemoryFilterForm(Form):
    namespace = StringField()
    author = StringField()
    q = StringField()


@page("GET")
def memory_list(request: PageRequest, slug: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    asked = MemoryFilterForm(request.GET).cleaned()
    rows = memory.search(project, namespace=asked["namespace"], author=asked["author"], text=asked["q"])
    context = {
        "listing": Paginator(rows.order_by("-seq"), 50).get_page(request.GET.get("page")),
        "namespaces": memory.search(project).order_by("namespace").values_list("namespace", flat=True).distinct()[:200],
        "asked": asked,
    }
    return render(request, "memory/memory.html", context)


@page("GET")
def memory_key(request: PageRequest, slug: str, namespace: str, key: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    latest = memory.recall(project, namespace, key)
    versions = memory.search(project, namespace=namespace, key=key, history=True).order_by("-version")
    listing = Paginator(versions, 20).get_page(request.GET.get("page"))
    return render(request, "memory/memory_key.html", {"latest": latest, "listing": listing})
