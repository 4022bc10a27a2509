from tests.app.access.routes import Route

ROUTES = {
    "GET /slack": Route("installation"),
    "POST /slack": Route("installation", {"do": "disconnect"}),
    "GET /p/<slug>/settings/notifications/slack": Route("person"),
    "POST /p/<slug>/settings/notifications/slack": Route("person", {"use": "show"}),
    "GET /accounts/notifications/slack/": Route("member"),
    "POST /accounts/notifications/slack/": Route("member", {"do": "unlink"}),
}
