"""What the server logs, and who may read its metrics."""

from django.core.exceptions import ImproperlyConfigured

from handrail import environment

METRICS_TOKEN = environment.text("HANDRAIL_METRICS_TOKEN")

_level = environment.text("HANDRAIL_LOG_LEVEL") or "warning"
if _level.lower() not in ("info", "warning", "error"):
    raise ImproperlyConfigured(f"HANDRAIL_LOG_LEVEL must be info, warning or error, not {_level!r}.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "handrail.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain", "level": _level.upper()}},
    # Libraries log only warnings and above, because at lower levels they print the data that they send.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "handrail": {"level": _level.upper()}},
}
