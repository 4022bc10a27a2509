"""Signing in."""

from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from handrail import environment


def _switch(name: str, *, default: bool) -> bool:
    value = environment.text(name)
    if value not in ("", "0", "1"):
        raise ImproperlyConfigured(f"{name} must be 1 or 0, not {value!r}.")
    return value == "1" if value else default


def _provider() -> dict[str, Any]:
    names = ("HANDRAIL_OIDC_ISSUER", "HANDRAIL_OIDC_CLIENT_ID", "HANDRAIL_OIDC_CLIENT_SECRET")
    issuer, client_id, client_secret = values = [environment.text(name) for name in names]
    if not any(values):
        return {}
    if missing := [name for name, value in zip(names, values, strict=True) if not value]:
        raise ImproperlyConfigured(f"Single sign-on also needs {' and '.join(missing)}.")
    try:
        parts = urlsplit(issuer)
        # Require HTTPS except on loopback, because only TLS authenticates the provider's tokens.
        schemes = ("http", "https") if parts.hostname in ("localhost", "127.0.0.1", "::1") else ("https",)
        if parts.scheme not in schemes or not parts.hostname:
            raise ValueError
    except ValueError:
        raise ImproperlyConfigured(f"{names[0]} must look like https://login.example.com, not {issuer!r}.") from None
    domains = environment.text("HANDRAIL_OIDC_DOMAINS").lower().replace(",", " ").split()
    if wrong := [domain for domain in domains if "." not in domain.strip(".") or set(domain) & set("@*/:")]:
        raise ImproperlyConfigured(f"HANDRAIL_OIDC_DOMAINS must list domains such as example.com, not {wrong[0]!r}.")
    method = environment.text("HANDRAIL_OIDC_AUTH_METHOD")
    if method not in ("", "client_secret_basic", "client_secret_post"):
        raise ImproperlyConfigured(
            f"HANDRAIL_OIDC_AUTH_METHOD must be client_secret_basic or client_secret_post, not {method!r}."
        )
    return {
        "issuer": issuer.removesuffix("/.well-known/openid-configuration").rstrip("/"),
        "client_id": client_id,
        "client_secret": client_secret,
        "auth_method": method,
        "name": environment.text("HANDRAIL_OIDC_NAME") or "single sign-on",
        "domains": domains,
        "trust_email": _switch("HANDRAIL_OIDC_TRUST_EMAIL", default=False),
    }


OIDC = _provider()
MCP_CLIENT_DOCUMENTS = _switch("HANDRAIL_MCP_CLIENT_DOCUMENTS", default=True)
PASSWORDS_ARE_ON = _switch("HANDRAIL_PASSWORDS", default=True)
if not (PASSWORDS_ARE_ON or OIDC):
    raise ImproperlyConfigured("HANDRAIL_PASSWORDS=0 needs single sign-on. Set HANDRAIL_OIDC_ISSUER.")

# These apps are installed with or without a provider, so that every database has the same tables.
ACCOUNT_APPS = ["allauth", "allauth.account", "allauth.mfa", "allauth.socialaccount"]
AUTH_USER_MODEL = "handoffs.Person"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL, LOGIN_REDIRECT_URL = "account_login", "/"
PASSWORD_RESET_TIMEOUT = 60 * 60
ACCOUNT_ADAPTER = "handrail.accounts.adapter.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_FORMS = {
    "login": "handrail.accounts.passwords.SignInForm",
    "reset_password": "handrail.accounts.passwords.ResetForm",
}
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ACCOUNT_RATE_LIMITS = {"manage_email": "10/h/user", "reset_password": "20/m/ip,5/h/key"}
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
ACCOUNT_SESSION_REMEMBER = True
MFA_ADAPTER = "handrail.accounts.factors.MFAAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_RECOVERY_CODES_SHOW_ONCE = True
MFA_TOTP_ISSUER = "Handrail"
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "handrail.sso.views.SocialAccountAdapter"
# Sign-in attempts are counted in a database cache, so that the count is shared by processes and survives restarts.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "handrail_cache",
        "OPTIONS": {"MAX_ENTRIES": 50_000},  # a full cache drops current counts, and the default is only 300
    }
}
