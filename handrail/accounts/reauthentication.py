"""Ask a signed-in person for their password or code again before a sensitive change."""

from datetime import timedelta

from allauth.account.decorators import reauthentication_required
from django.http import HttpRequest

from handoffs import clock

_GRACE_PERIOD = timedelta(minutes=5)
_SESSION_KEY = "proved_at"


def record_authentication(request: HttpRequest) -> None:
    """Note that the person has just authenticated, so that they are not asked again for a few minutes."""
    request.session[_SESSION_KEY] = clock.now().timestamp()


def authenticated_recently(request: HttpRequest) -> bool:
    authenticated_at: float = request.session.get(_SESSION_KEY, 0)
    return clock.now().timestamp() - authenticated_at < _GRACE_PERIOD.total_seconds()


@reauthentication_required  # type: ignore[untyped-decorator]
def require_recent_authentication(request: HttpRequest) -> None:
    """Raise allauth's `ReauthenticationRequired` unless the person has authenticated recently.

    The decorator does the work: it is allauth's public form of this check. allauth's middleware catches the exception,
    asks for the password or code, and then repeats the request.
    """
