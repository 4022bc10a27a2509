"""Where Slack's API is. Until this is set, Handrail never contacts Slack and does no work for it."""

from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from handrail import environment

SLACK_API_URL = environment.text("HANDRAIL_SLACK_API_URL")
if SLACK_API_URL:
    try:
        _api = urlsplit(SLACK_API_URL)
        # Every call carries a token, so only loopback may go without TLS.
        _schemes = ("http", "https") if _api.hostname in ("localhost", "127.0.0.1", "::1") else ("https",)
        if _api.scheme not in _schemes or not _api.hostname or _api.port == 0 or _api.query:
            raise ValueError
    except ValueError:
        raise ImproperlyConfigured(
            f"HANDRAIL_SLACK_API_URL must look like https://slack.com/api/, not {SLACK_API_URL!r}."
        ) from None
