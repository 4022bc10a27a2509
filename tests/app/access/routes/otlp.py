from tests.app.access.routes import Route

ROUTES = {"POST /v1/traces": Route("agent", {"resourceSpans": []})}
