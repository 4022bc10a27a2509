from tests.app.access.routes import SECRET, Route

_ID = {"id": "standing_id"}
ROUTES = {
    "GET /api/v1/standing-approvals": Route("member"),
    "GET /api/v1/standing-approvals/<id>": Route("member", names=_ID),
    "GET /api/v1/standing-approvals/<id>/uses": Route("member", names=_ID),
    "DELETE /api/v1/standing-approvals/<id>": Route("person", names=_ID),
    "GET /p/<slug>/standing-approvals": Route("member"),
    "GET /p/<slug>/standing-approvals/<standing_id>": Route("member"),
    "POST /p/<slug>/standing-approvals/<standing_id>/revoke": Route("person"),
}


def objects(agent, admin):
    asked = agent.act("keeper", "polish", {"what": SECRET}, task_ref="STANDING-1")
    given = admin.approve(asked, standing={"when": {"tool": "polish", "arguments": {"what": SECRET}}, "for": "1h"})
    return {"standing_id": given["review"]["standing"]["id"]}
