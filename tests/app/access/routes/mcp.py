from handrail.connected_apps.models import Connection
from tests.app.access.routes import SECRET, Route
from tests.support.mcp_apps import CALLBACK, CHALLENGE, NOTHING, App

ASKED = {"client_id": "{client}", "response_type": "code", "code_challenge": CHALLENGE, "code_challenge_method": "S256"}
ROUTES = {
    "POST /mcp": Route("agent", NOTHING),
    "GET /.well-known/oauth-protected-resource": Route("nobody"),
    "GET /.well-known/oauth-protected-resource/mcp": Route("nobody"),
    "GET /.well-known/oauth-authorization-server": Route("nobody"),
    "POST /oauth/register": Route("nobody", {"redirect_uris": CALLBACK}),
    "POST /oauth/token": Route("nobody", {"grant_type": "authorization_code", "client_id": "{client}", "code": "x"}),
    "POST /oauth/revoke": Route("nobody", {"client_id": "{client}", "token": "x"}),
    "GET /oauth/authorize": Route("member", query=ASKED),
    # What an outsider and a viewer can allow is tried in tests/app/mcp/test_signing_in.py.
    "POST /oauth/authorize": Route("member", {"answer": "cancel"}, query=ASKED),
    "GET /accounts/apps/": Route("member"),
    "POST /accounts/apps/<connection_id>/revoke": Route("owner"),
}


def objects(agent, admin):
    app = App()
    app.sign_in(admin, agent=SECRET)
    return {"client": app.id, "connection_id": str(Connection.objects.get().pk)}
