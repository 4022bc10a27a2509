"""The OpenID Connect flow with the identity provider. It is imported on first use, to keep start-up fast."""

import logging
from functools import partial
from typing import Any, NoReturn

from allauth.account.utils import get_next_redirect_url
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.oauth2.client import OAuth2Client, OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from requests import RequestException
from requests.exceptions import SSLError

from handrail.accounts.identities import provider_id
from handrail.sso.views import refuse
from handrail.web.links import base_url

logger = logging.getLogger(__name__)
# KeyError and ValueError mean that the provider's response lacks a field, or has one of the wrong type.
_PROVIDER_ERRORS = (RequestException, OAuth2Error, KeyError, ValueError)


class _OAuth2Adapter(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_provider(self) -> OpenIDConnectProvider:
        app = SocialApp(
            provider="openid_connect",
            provider_id=provider_id(),
            name=settings.OIDC["name"],
            client_id=settings.OIDC["client_id"],
            secret=settings.OIDC["client_secret"],
            settings={"server_url": settings.OIDC["issuer"], "oauth_pkce_enabled": True},
        )
        return _Provider(self.request, app=app)

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return base_url(request) + reverse("sso_callback")

    def get_access_token_data(self, request: HttpRequest, app: SocialApp, client: OAuth2Client, **options: Any) -> Any:
        """Exchange the code for tokens. Unless a method is set, send the secret the other way if the first is refused.

        A provider lists the methods that it knows, but not the one that this client was registered with. It checks the
        client before the code, so a refusal does not use the code up.
        """
        chosen = settings.OIDC["auth_method"]
        in_header = chosen == "client_secret_basic" if chosen else client.basic_auth
        exchange = partial(super().get_access_token_data, request, app, **options)
        try:
            return exchange(_with_secret(client, app, in_header=in_header))
        except OAuth2Error as first:
            if chosen or "invalid_grant" in str(first):
                raise
            try:
                return exchange(_with_secret(client, app, in_header=not in_header))
            except OAuth2Error as second:
                raise OAuth2Error(f"{first}. With the secret sent the other way: {second}") from None

    def complete_login(self, *args: Any, **kwargs: Any) -> SocialLogin:
        login = super().complete_login(*args, **kwargs)
        if login.account.extra_data.get("id_token", {}).get("sub") != login.account.uid:
            raise OAuth2Error("The ID token is missing, or is about someone other than the user info.")
        return login


def _with_secret(client: OAuth2Client, app: SocialApp, *, in_header: bool) -> OAuth2Client:
    client.basic_auth, client.consumer_key, client.consumer_secret = in_header, app.client_id, app.secret
    if in_header:
        # RFC 6749, section 2.3.1: the provider form-decodes the header, and allauth does not encode it. Only the
        # characters that would be misread are escaped, for the sake of providers that skip that step.
        escapes = {ord("%"): "%25", ord("+"): "%2B"}
        client.consumer_key = app.client_id.translate(escapes | {ord(":"): "%3A"})
        client.consumer_secret = app.secret.translate(escapes)
    return client


class _Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = _OAuth2Adapter


def redirect_to_provider(request: HttpRequest, *, connecting: int | None = None) -> HttpResponse:
    """Start the flow. `connecting` is the id of a signed-in person who wants to connect their account."""
    provider = _OAuth2Adapter(request, provider_id()).get_provider()
    try:
        response: HttpResponse = provider.redirect(request, "login", get_next_redirect_url(request), connecting)
    except _PROVIDER_ERRORS as error:
        fail(request, error)
    return response


def handle_callback(request: HttpRequest) -> HttpResponse:
    try:
        response: HttpResponse = OAuth2CallbackView.adapter_view(_OAuth2Adapter(request, provider_id()))(request)
    except _PROVIDER_ERRORS as error:
        fail(request, error)
    return response


def fail(request: HttpRequest, error: Exception) -> NoReturn:
    hint = " REQUESTS_CA_BUNDLE can name a private authority." if isinstance(error, SSLError) else ""
    logger.error("Single sign-on with %s failed: %r.%s", settings.OIDC["issuer"], error.__cause__ or error, hint)
    detail = "The provider could not be reached, or its answer could not be used. The server's log has the cause."
    refuse(request, detail, status=502)
