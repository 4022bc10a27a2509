from tests.app.access.routes import SECRET, Route
from tests.support.clients import ok

ROUTES = {
    "POST /api/v1/files": Route("contributor", {"any": "bytes"}),
    "GET /api/v1/files/<id>": Route("member", names={"id": "file_id"}),
    "GET /p/<slug>/files/<file_id>": Route("member"),
}


def objects(agent, admin):
    return {"file_id": ok(agent.post("/files?name=secret.txt", SECRET))["id"]}
