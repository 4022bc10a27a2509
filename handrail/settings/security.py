"""Hosts, cookies and headers."""

from urllib.parse import urlsplit

from handrail import environment

_url = environment.public_url()

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if _host := urlsplit(_url).hostname:
    ALLOWED_HOSTS.append(f"[{_host}]" if ":" in _host else _host)
CSRF_TRUSTED_ORIGINS = [_url] if _url else []
CSRF_FAILURE_VIEW = "handrail.web.errors.responses.csrf_failure"
# Cookies are shared by every port of a host, so other apps on localhost would overwrite the usual names.
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "handrail_session", "handrail_csrf"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _url.startswith("https://")
SECURE_SSL_HOST = urlsplit(_url).netloc or None
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]
# The default is under the year that browsers' preload lists require, so joining them stays the operator's choice.
_hsts_seconds = environment.whole_number("HANDRAIL_HSTS_SECONDS", 180 * 24 * 3600)
# HSTS holds for every port of a host, so on localhost it would break other apps.
SECURE_HSTS_SECONDS = _hsts_seconds if SECURE_SSL_REDIRECT and _host != "localhost" else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
TRUSTED_PROXIES = environment.networks("HANDRAIL_TRUSTED_PROXIES")
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
DATA_UPLOAD_MAX_MEMORY_SIZE = 2 * 1024 * 1024
# An upload is in memory already. Above this size Django would copy it to a temporary file, which erasure cannot reach.
FILE_UPLOAD_MAX_MEMORY_SIZE = 11 * 1024 * 1024
