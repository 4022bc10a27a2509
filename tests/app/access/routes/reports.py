from tests.app.access.routes import Route

ROUTES = {
    "GET /p/<slug>/report": Route("member"),
    "GET /p/<slug>/report/actions.csv": Route("member"),
    "GET /p/<slug>/report/verdict-times.csv": Route("member"),
    "GET /p/<slug>/report/weekly": Route("member"),
    "POST /p/<slug>/report/weekly": Route("self", {"off": ""}),
    "GET /api/v1/reports/actions": Route("viewer"),
    "GET /api/v1/reports/actions.csv": Route("viewer"),
    "GET /api/v1/reports/verdict-times": Route("viewer"),
    "GET /api/v1/reports/verdict-times.csv": Route("viewer"),
}
