from tests.app.access.routes import SECRET, Route
from tests.support.clients import ok

ROUTES = {
    "GET /api/v1/pauses": Route("member"),
    "POST /api/v1/pauses": Route("person", {"agent": "drafter"}),
    "DELETE /api/v1/pauses/<id>": Route("person", names={"id": "pause_id"}),
    "GET /pauses/banner": Route("member", query={"project": "support"}),
    "GET /p/<slug>/pauses": Route("member"),
    "POST /p/<slug>/pauses": Route("person", {"tool": "refund"}),
    "POST /p/<slug>/pauses/<pause_id>/lift": Route("person"),
    "POST /p/<slug>/pauses/<pause_id>/reject": Route("person", {"reason": "No", "up_to": "1"}),
}


def objects(agent, admin):
    return {"pause_id": ok(admin.post("/pauses", {"reason": SECRET}))["id"]}
