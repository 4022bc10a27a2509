"""Where background work runs."""

from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from handrail import environment

BROKER_URL = environment.text("HANDRAIL_BROKER_URL")
if BROKER_URL:
    try:
        _broker = urlsplit(BROKER_URL)
        if _broker.scheme not in ("redis", "rediss") or not _broker.hostname or _broker.port == 0:
            raise ValueError
        int(_broker.path.strip("/") or 0)
    except ValueError:
        # The message leaves out the value, which may contain a password.
        raise ImproperlyConfigured(
            "HANDRAIL_BROKER_URL must look like redis://:password@redis.example.com:6379/0 (or rediss:// for TLS), "
            "with the password percent-encoded."
        ) from None
    if not environment.text("HANDRAIL_DATABASE_URL"):
        raise ImproperlyConfigured(
            "HANDRAIL_BROKER_URL needs HANDRAIL_DATABASE_URL too, so that workers and servers share one PostgreSQL. "
            "With SQLite, unset it: `handrail serve` does the background work itself."
        )
    if _broker.scheme == "rediss" and "ssl_cert_reqs=" not in _broker.query:
        # Celery would otherwise accept any certificate.
        BROKER_URL += f"{'&' if _broker.query else '?'}ssl_cert_reqs=required"
