from tests.app.access.routes import Route

ROUTES = {
    "GET /p/<slug>/connect": Route("member"),
    "POST /p/<slug>/connect": Route("person", {"agent": "triage"}),
    "GET /p/<slug>/connect/arrivals": Route("member"),
}
