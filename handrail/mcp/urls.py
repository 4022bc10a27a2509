from django.urls import path

from handrail.mcp import auth
from handrail.mcp.oauth import clients, protocol, tokens
from handrail.web.lazy_loading import LazyViews

consent = LazyViews("handrail.mcp.oauth.consent")
pages = LazyViews("handrail.mcp.pages")

urlpatterns = [
    path("mcp", auth.admit, name="mcp"),
    path(".well-known/oauth-protected-resource/mcp", protocol.describe_resource, name="mcp_metadata"),
    path(".well-known/oauth-protected-resource", protocol.describe_resource),
    path(".well-known/oauth-authorization-server", protocol.describe_server),
    path("oauth/register", clients.register, name="oauth_registration"),
    path("oauth/authorize", consent.authorize, name="oauth_authorization"),
    path("oauth/token", tokens.give_tokens, name="oauth_token"),
    path("oauth/revoke", tokens.revoke_token, name="oauth_revocation"),
    path("accounts/apps/", pages.connected_apps, name="connected_apps"),
    path("accounts/apps/<int:connection_id>/revoke", pages.revoke, name="revoke_app"),
]
