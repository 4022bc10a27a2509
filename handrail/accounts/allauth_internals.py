"""Everything that Handrail takes from the private parts of allauth.

tests/app/test_library_internals.py fails if a new version of the library changes one of them.
"""

from allauth.core.internal import ratelimit
from django.http import HttpRequest

from handoffs.models import Person
from handrail.accounts import find_person


def allow_get_request(request: HttpRequest, *, action: str, rate: str) -> bool:
    """Count this request against a rate such as "120/m/ip". allauth's public rate limiter ignores GET requests."""
    return bool(ratelimit.consume(request, app="handrail", action=action, config={action: rate}, limit_get=True))


class FailedLoginKeyMixin:
    """Choose the key under which the account adapter counts failed sign-ins."""

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: str) -> str:
        # allauth's key includes the Host header, which would give each spelling of the host its own five attempts.
        name = credentials.get("username", "")
        if person := find_person(name):
            # The key includes the password's hash, so setting a new password ends a lockout, however it was set.
            return f"password:{person.pk}:{person.password}"
        return "name:" + Person.normalize_username(name).casefold()
