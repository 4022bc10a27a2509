"""Settings for e-mail and other notifications."""

from email.utils import parseaddr
from urllib.parse import unquote, urlsplit

from django.core.exceptions import ImproperlyConfigured

from handrail import environment

_PORTS = {"smtp": 25, "smtp+starttls": 587, "smtps": 465}
_url = environment.text("HANDRAIL_SMTP_URL")
try:
    _smtp = urlsplit(_url)
    _port = _smtp.port
    if _url and (_smtp.scheme not in _PORTS or not _smtp.hostname or _smtp.path.strip("/") or _smtp.query):
        raise ValueError
except ValueError:
    # The message leaves out the value, which may contain a password.
    raise ImproperlyConfigured(
        "HANDRAIL_SMTP_URL must look like smtp+starttls://user:password@mail.example.com:587 "
        "(or smtps://, or smtp:// for no encryption), with the user and password percent-encoded."
    ) from None

DELIVERY_TIMEOUT = environment.whole_number("HANDRAIL_DELIVERY_TIMEOUT", 10)
if not DELIVERY_TIMEOUT:
    raise ImproperlyConfigured("HANDRAIL_DELIVERY_TIMEOUT must be at least 1 second.")
ALLOWED_DESTINATIONS = environment.text("HANDRAIL_ALLOWED_DESTINATIONS").lower().replace(",", " ").split()

MAIL_IS_CONFIGURED = bool(_url)
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if _url else 'dummy'}.EmailBackend"
EMAIL_HOST = _smtp.hostname or ""
EMAIL_PORT = _port or _PORTS.get(_smtp.scheme, 25)
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_smtp.username or ""), unquote(_smtp.password or "")
EMAIL_USE_TLS, EMAIL_USE_SSL = _smtp.scheme == "smtp+starttls", _smtp.scheme == "smtps"
EMAIL_TIMEOUT = DELIVERY_TIMEOUT

_host = urlsplit(environment.public_url()).hostname or ""
_domain = _host if _host[-1:].isalpha() and ":" not in _host else "localhost"
DEFAULT_FROM_EMAIL = SERVER_EMAIL = environment.text("HANDRAIL_MAIL_FROM") or f"Handrail <handrail@{_domain}>"
if "@" not in parseaddr(DEFAULT_FROM_EMAIL)[1] or not DEFAULT_FROM_EMAIL.isprintable():
    raise ImproperlyConfigured(
        f"HANDRAIL_MAIL_FROM must look like Handrail <handrail@example.com>, not {DEFAULT_FROM_EMAIL!r}."
    )
