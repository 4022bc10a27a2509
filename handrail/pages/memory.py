"""Shared memory: its keys, and each key's history."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from decisions.audit.erase.memory import delete_value
from handoffs.projects import memory
from handrail.web.auth import PageRequest, page
from handrail.web.forms import Form, NumberField, StringField
from handrail.web.paging import MOST_FILTERED, page_of


class MemoryFilterForm(Form):
    namespace = StringField()
    author = StringField()
    q = StringField()
    everything = StringField()


class DeleteForm(Form):
    up_to = NumberField()  # the event that wrote the latest version that the page showed


@page("GET")
def memory_list(request: PageRequest, slug: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    asked = MemoryFilterForm(request.GET).cleaned()
    rows = memory.search(project, namespace=asked["namespace"], author=asked["author"], text=asked["q"])
    too_old = None
    if (asked["author"] or asked["q"]) and not asked["everything"]:
        newest = memory.search(project, namespace=asked["namespace"]).order_by("-seq").values_list("seq", flat=True)
        too_old = next(iter(newest[MOST_FILTERED : MOST_FILTERED + 1]), None)
    context = {
        "listing": page_of(request, rows.filter(seq__gt=too_old or 0).order_by("-seq"), 50),
        "checked_only": MOST_FILTERED if too_old else None,
        "namespaces": memory.namespaces(project, most=200),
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


@page("POST")
def delete_memory(request: PageRequest, slug: str, namespace: str, key: str) -> HttpResponse:
    project = request.current_user.enter(slug)
    up_to = DeleteForm(request.POST).cleaned()["up_to"]
    count = delete_value(project, namespace, key, by=request.current_user.actor, up_to=up_to)
    # The message is kept in a cookie, so it does not repeat the key.
    done = f"Deleted {count} version{'s' * (count != 1)} of the value."
    if memory.search(project, namespace=namespace, key=key).exists():
        messages.warning(request, f"{done} What was written after you opened this page was kept.")
        return redirect("memory_key", slug, namespace, key)
    messages.success(request, done)
    return redirect("memory", slug)
