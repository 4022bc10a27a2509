from tests.app.access.routes import Route

ROUTES = {
    "GET /p/<slug>/settings/audit": Route("person"),
    "GET /p/<slug>/settings/audit.csv": Route("person"),
    "GET /p/<slug>/settings/audit.jsonl": Route("person"),
    "POST /p/<slug>/delete-memory/<namespace>/<key>": Route("person"),
    "GET /p/<slug>/settings/forget": Route("person"),
    "POST /p/<slug>/settings/forget": Route("person", {"terms": "A customer"}),
    "GET /p/<slug>/erase/<ref>": Route("person"),
    "POST /p/<slug>/erase/<ref>": Route("person", {"confirm": "SUP-1"}),
    "POST /p/<slug>/hold/<ref>": Route("person", {"reason": "A dispute"}),
    "POST /p/<slug>/lift-hold/<ref>": Route("person"),
    "POST /api/v1/tasks/<ref>/hold": Route("person", {"reason": "A dispute"}),
    "DELETE /api/v1/tasks/<ref>/hold": Route("person"),
    "POST /api/v1/tasks/<ref>/erase": Route("person", {"confirm": "SUP-1"}),
}
