"""Each kind of write commits, its reply is thrown away, and it is sent again."""

import re

import pytest
from django.db import connection

from handrail.api import api
from tests.app.access.routes import api as access
from tests.app.access.routes import autonomy, files, pauses, standing
from tests.app.access.test_routes import filled, objects_of, shared_objects, undone  # noqa: F401
from tests.app.traces import spans
from tests.support.clients import ok, refused

WRITES = sorted(
    f"{method} /api/v1" + re.sub(r"{(?:\w+:)?(\w+)}", r"<\1>", path)
    for _, router in api._routers
    for path, view in router.path_operations.items()
    for operation in view.operations
    for method in operation.methods
    if method != "GET"
)
ONLY_READ = {f"POST /api/v1/{path}" for path in ("handoffs/check", "contracts/replay", "policy/preview", "policy/test")}
ONLY_READ |= {"POST /api/v1/config/preview"}
# Their objects, such as a pause, would get in the way of other routes, so each is made only for its own.
AREAS = {name: area for area in (autonomy, pauses, standing) for name in area.ROUTES}
START = "POST /api/v1/handoffs/<id>/start"
# Where the access test's request would change nothing, or is listed elsewhere.
REQUESTS = {
    **access.ROUTES,
    **files.ROUTES,
    **{name: area.ROUTES[name] for name, area in AREAS.items()},
    "POST /api/v1/tasks": access.Route("contributor"),
    "POST /api/v1/tasks/<ref>/signoffs": access.Route("contributor", names={"ref": "unsigned"}),
    "POST /api/v1/tasks/<ref>/erase": access.Route("person", {"confirm": "SUP-2"}, access.CARRIED),
    "POST /api/v1/tasks/<ref>/hold": access.Route("person", {"reason": "A dispute"}),
    "DELETE /api/v1/tasks/<ref>/hold": access.Route("person", names={"ref": "unsigned"}),
}


def everything():
    """Every row of every table."""
    rows = {}
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            rows[table] = sorted(map(repr, cursor.fetchall()))
    return rows


def test_no_route_writes_twice(shared_objects, project, agent, admin, subtests):  # noqa: F811
    ok(admin.post("/tasks", {"ref": "SUP-4", "phases": ["Draft"]}))
    ok(admin.post("/tasks/SUP-4/hold"))
    shared = shared_objects | {"unsigned": "SUP-4"}
    assert {START, *ONLY_READ} < set(WRITES)
    for name in WRITES:
        with subtests.test(name), undone():
            route, (method, pattern) = REQUESTS[name], name.replace("/api/v1", "").split()
            path, objects = pattern, objects_of(AREAS.get(name), shared, agent, admin)
            for part in re.findall(r"<(\w+)>", pattern):
                path = path.replace(f"<{part}>", objects[route.names.get(part, part)])
            who = admin if route.needs == "person" else agent
            options = {"json": filled(route.body, objects), "headers": {"Idempotency-Key": "one"}}
            before = everything()

            lost = ok(who.request(method, path, **options))
            committed = everything()
            assert (committed == before) == (name in ONLY_READ)
            if name == START:
                # A grant is never replayed: the first retry asks a person, and later ones add nothing.
                card = refused(who.request(method, path, **options), 409, "in_doubt")["review"]
                assert [each["id"] for each in agent.cards() if each["kind"] == "operation"] == [card]
                committed = everything()
                assert refused(who.request(method, path, **options), 409, "in_doubt")["attempt"] == 1
            else:
                assert ok(who.request(method, path, **options), 200) == lost
            assert everything() == committed


@pytest.mark.parametrize(
    ("method", "path", "mine", "theirs"),
    [
        ("PATCH", "/tasks/SUP-1", {"owner": "billing"}, {"owner": "legal"}),
        ("PUT", "/policy", {"rules": [{"then": "allow"}]}, {"rules": [{"then": "deny"}]}),
        ("PUT", "/config", {"phases": ["Draft"]}, {"phases": ["Review"]}),
        ("PUT", "/phases", {"phases": ["Draft"]}, {"phases": ["Review"]}),
        ("PUT", "/contracts/refund", {"fields": {"order": "fact"}}, {"fields": {"amount": "fact"}}),
        ("PUT", "/memory/orders/latest", {"value": 1}, {"value": 2}),
        ("DELETE", "/memory/orders/first", None, {"value": 2}),
        ("DELETE", "/contracts/refund", None, {"fields": {"amount": "fact"}}),
    ],
)
def test_a_late_retry_does_not_undo_what_came_after_it(agent, admin, method, path, mine, theirs):
    agent.hand_off()
    ok(admin.put("/contracts/refund", {"fields": {"reason": "fact"}}))
    ok(admin.put("/memory/orders/first", {"value": 1}))
    options = {"json": mine, "headers": {"Idempotency-Key": "one"}}
    ok(admin.request(method, path, **options))
    ok(admin.request(method.replace("DELETE", "PUT"), path, json=theirs))
    since = everything()

    ok(admin.request(method, path, **options))

    assert everything() == since
    if mine:
        refused(admin.request(method, path, **options | {"json": theirs}), 422, "idempotency_key_reused")


@pytest.mark.parametrize("encoding", [spans.JSON, spans.PROTOBUF])
def test_spans_sent_again_make_no_second_handoff(project, agent, encoding):
    batch = spans.Trace().transfer("triage", "billing").as_exported()
    spans.send(agent, batch, encoding)
    committed = everything()

    spans.send(agent, batch, encoding)

    assert spans.routes() == [("triage", "billing")]
    assert everything() == committed


@pytest.mark.parametrize("approvals", [1, 2])
@pytest.mark.parametrize("edit", [{}, {"arguments": '{"amount": 50}'}], ids=["as asked", "edited"])
def test_a_verdict_sent_again_from_the_browser_counts_once(project, agent, admin, approver, approvals, edit):
    ok(admin.put("/policy", {"rules": [{"then": "review", "approvals": approvals}]}))
    action = agent.act()
    path, form = f"/reviews/{action['review']['id']}/verdict", {"digest": action["review"]["digest"], **edit}
    assert approver.browser.post(path, verdict="approve", **form).status_code in (302, 303)
    committed = everything()

    again = approver.browser.post(path, verdict="approve", **form)

    assert again.status_code == 409
    assert everything() == committed
    now = agent.reread(action)
    assert (now["status"], len(now["review"]["verdicts"])) == ("approved" if approvals == 1 else "pending", 1)
