from tests.app.access.routes import Route

ROUTES = {
    "GET /p/<slug>/insights": Route("member"),
    "GET /p/<slug>/insights/handoffs": Route("member"),
}
