"""Every route in the URL table, tried by everyone who should not get through."""

import re
from contextlib import contextmanager

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver

from handoffs.models import Event
from handrail.accounts import save_person
from tests.app.access.routes import SECRET, areas, takes_keys
from tests.support.clients import Api, Browser, http, ok

ROUTES = {name: route for area in areas() for name, route in area.ROUTES.items()}
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def url_table(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + re.sub(r"<\w+:", "<", str(pattern.pattern))
        yield from url_table(pattern.url_patterns, path) if isinstance(pattern, URLResolver) else [path]


@pytest.fixture
def shared_objects(agent, admin):
    handoff = agent.hand_off(action=SECRET, goal=SECRET, decision=SECRET)
    approved = admin.approve(agent.hand_off(task_ref="SUP-2", constraints=SECRET))
    ok(admin.put("/contracts/rare", {"description": SECRET, "applies_to": {"to": "nobody"}}))
    ok(agent.put("/memory/notes/latest", {"value": SECRET}))
    unstarted, started = (admin.approve(agent.act(tool=tool, arguments={}, summary=SECRET)) for tool in "ab")
    ok(agent.start(started))
    ok(admin.post("/tasks", {"ref": "SUP-3", "phases": [SECRET]}))
    return {
        "unstarted": unstarted["id"],
        "started": started["id"],
        "phased": "SUP-3",
        "signoff": ok(agent.post("/tasks/SUP-3/signoffs"))["id"],
        "approved": approved["id"],
        "carried": "SUP-2",
        "constraint_id": str(agent.task("SUP-2")["constraints"][0]["id"]),
        "name": "rare",
        "namespace": "notes",
        "key": "latest",
        "slug": "support",
        "ref": "SUP-1",
        "idle": ok(agent.post("/tasks", {"goal": SECRET}))["ref"],
        "id": handoff["id"],
        "handoff_id": handoff["id"],
        "review_id": handoff["review"]["id"],
        "digest": handoff["review"]["digest"],
        "decision": agent.propose(SECRET)["ref"],
    }


def objects_of(area, shared, agent, admin):
    return shared | (area.objects(agent, admin) if hasattr(area, "objects") else {})


def filled(values, objects):
    return {name: value.format(**objects) if isinstance(value, str) else value for name, value in values.items()}


def send(who, method, pattern, route, objects):
    path = re.sub(r"<(\w+)>", lambda name: objects[route.names.get(name[1], name[1])], pattern)
    body = filled(route.body, objects)
    if takes_keys(path):
        options = {"json": body} if method != "GET" else {}
    else:
        options = {"data": body, "headers": {"X-CSRFToken": "t" * 32}} if method != "GET" else {}
    options["params"] = filled(route.query, objects) or None
    if isinstance(who, Browser):
        return who.request(method, path, **options)
    with http(headers={"Authorization": f"Bearer {who.key}"}, cookies=Browser().cookies) as client:
        return client.request(method, path, **options)


@contextmanager
def undone():
    """Each route meets the same objects, which are costly to make."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def got_through(response):
    return response.status_code < 400 and "/accounts/login/" not in response.headers.get("Location", "")


def test_the_lists_name_no_route_that_is_gone():
    assert {name.split()[1] for name in ROUTES} <= set(url_table())


def test_every_route_is_listed():
    assert set(url_table()) - {name.split()[1] for name in ROUTES} == set(), (
        "Say in tests/app/access/routes who may use these"
    )


def try_other_methods(pattern, known, objects, admin):
    """A method that is not listed does nothing, even for an admin."""
    if known.needs == "nobody" or pattern.startswith("/accounts/"):
        return  # allauth's and django-ninja's own views choose their methods
    for method in METHODS:
        if f"{method} {pattern}" not in ROUTES:
            who = admin if takes_keys(pattern) else admin.browser
            assert send(who, method, pattern, known, objects).status_code in (404, 405)


@pytest.mark.parametrize("area", areas(), ids=lambda area: area.__name__.rpartition(".")[2])
def test_who_gets_through(area, shared_objects, project, agent, viewer, admin, outsider, subtests):
    objects = objects_of(area, shared_objects, agent, admin)
    for name, route in area.ROUTES.items():
        with subtests.test(name), undone():
            try_other_methods(name.split()[1], route, objects, admin)
            try_route(name, objects, project, agent, viewer, admin, outsider)


def try_route(name, objects, project, agent, viewer, admin, outsider):
    (method, pattern), route = name.split(), ROUTES[name]
    is_api, public = takes_keys(pattern), route.needs == "nobody"
    events = Event.objects.filter(project=project)
    before = events.count()

    def attempt(who):
        return send(who, method, pattern, route, objects)

    # A session opens no API route, and a key no page.
    for stranger in (Browser(), Api("hr_unknown"), admin.browser if is_api else agent):
        response = attempt(stranger)
        assert SECRET not in response.text
        assert response.status_code < 500
        assert public or not got_through(response)
    if public:
        assert events.count() == before
        return

    if route.needs == "agent":
        assert [attempt(person).status_code for person in (outsider, viewer, admin)] == [403] * 3
        assert events.count() == before
        assert got_through(attempt(agent))
        return

    if route.needs == "installation":
        assert [attempt(person.browser).status_code for person in (outsider, viewer, admin)] == [403] * 3
        assert events.count() == before
        assert got_through(attempt(Browser(save_person("installation-admin", admin=True))))
        return

    if route.needs == "self":
        assert attempt(outsider.browser).status_code == 404
        assert events.count() == before
        assert got_through(attempt(viewer.browser))
        return

    if route.needs == "owner":
        assert [attempt(person.browser).status_code for person in (outsider, viewer)] == [404] * 2
        assert events.count() == before
        assert got_through(attempt(admin.browser))
        return

    response = attempt(outsider if is_api else outsider.browser)
    assert SECRET not in response.text
    assert response.status_code == 404 if "<" in pattern and not route.own else got_through(response)

    response = attempt(viewer if is_api else viewer.browser)
    assert got_through(response) if route.needs in ("member", "viewer") else response.status_code == 403
    if is_api and route.needs not in ("member", "contributor"):
        assert attempt(agent).status_code == 403
    assert events.count() == before

    allowed = admin.browser if not is_api else agent if route.needs in ("member", "contributor") else admin
    response = attempt(allowed)
    assert got_through(response), response.text
