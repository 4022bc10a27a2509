"""Makes a form that is submitted twice take effect once, and gives both requests the same response.

Every form carries an id that is new each time the page is rendered (see `templatetags/form_ids.py`). The first request
with that id and content creates a `FormSubmission`, and stores its response there. A repeat gets the stored response,
cookies included, because a browser discards the first response when its user clicks again.
"""

import base64
import json
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.crypto import salted_hmac

from handoffs import clock
from handoffs.digests import digest
from handrail.models import FormSubmission
from handrail.web.errors.responses import fail

FIELD = "form_id"
REMEMBERED_FOR = timedelta(days=1)
# A response can contain a new key or a session cookie, so it is replayed only for a short time.
REPLAY_SECONDS = 600
WAIT_SECONDS = 15
_DROPPED = "dropped"
_ALREADY_SENT = "This form was sent before, so it was not sent again. Reload the page to see how things stand."


class SubmitOnceMiddleware:
    """Must be listed before the session and CSRF middleware, because signing in changes the cookies that they check."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.method != "POST" or settings.CSRF_COOKIE_NAME not in request.COOKIES or FIELD not in request.POST:
            return self.get_response(request)
        submission = _Submission(request)
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            earlier = submission.rows.first()
            if earlier is None and submission.claim():
                return self._answer_first(request, submission)
            if earlier and earlier.answer:
                return submission.replay(earlier.answer) or fail(request, 409, "already_sent", _ALREADY_SENT)
            time.sleep(0.05)
        return fail(request, 409, "already_sent", _ALREADY_SENT)

    def _answer_first(self, request: HttpRequest, submission: "_Submission") -> HttpResponseBase:
        writes = _WriteDetector()
        with connection.execute_wrapper(writes):
            response = self.get_response(request)
        # If the database fails here the claim stays, and a repeat is refused rather than run.
        with suppress(DatabaseError):
            if writes.seen and response.status_code < 400 and isinstance(response, HttpResponse):
                submission.remember(response)
            else:
                # After a refusal, a preview or a redirect to sign-in, the form may be submitted again as if new.
                submission.rows.delete()
        return response


def drop_answers() -> None:
    """Overwrite the stored responses, which cannot be searched. A repeat of their forms is still refused."""
    answered = FormSubmission.objects.exclude(answer__in=["", _DROPPED])
    while keys := list(answered.values_list("key", flat=True)[:100]):
        FormSubmission.objects.filter(key__in=keys).update(answer=_DROPPED)


class _WriteDetector:
    seen = False

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.seen = self.seen or sql.lstrip()[:6].upper().startswith(("INSERT", "UPDATE", "DELETE", "WITH"))
        return execute(sql, *rest)


class _Submission:
    """One submitted form. Its stored response is encrypted with a key derived from its content, which is not stored."""

    def __init__(self, request: HttpRequest) -> None:
        from cryptography.fernet import Fernet  # It takes 5 MB, which a server that only agents use can save.

        # Leave out the CSRF token, because an open page gets a new one from time to time.
        fields = {name: values for name, values in request.POST.lists() if name != "csrfmiddlewaretoken"}
        files = {name: [file.name, file.size] for name, file in request.FILES.dict().items()}  # type: ignore[union-attr]
        content = digest([request.get_full_path(), fields, files])
        self._key = salted_hmac("handrail.resubmission.key", content, algorithm="sha256").hexdigest()
        secret = salted_hmac("handrail.resubmission.cipher", content, algorithm="sha256").digest()
        self._cipher = Fernet(base64.urlsafe_b64encode(secret))
        self._cookies = {
            name: request.COOKIES.get(name, "") for name in (settings.CSRF_COOKIE_NAME, settings.SESSION_COOKIE_NAME)
        }

    @property
    def rows(self) -> QuerySet[FormSubmission]:
        return FormSubmission.objects.filter(key=self._key)

    def claim(self) -> bool:
        now = clock.now()
        try:
            with transaction.atomic():
                FormSubmission.objects.filter(sent_at__lt=now - REMEMBERED_FOR).delete()
                FormSubmission.objects.create(key=self._key, sent_at=now)
        except IntegrityError:
            return False
        return True

    def remember(self, response: HttpResponse) -> None:
        changed = {name: response.cookies[name].value for name in self._cookies if name in response.cookies}
        answer = {
            "browser": [self._cookies, self._cookies | changed],
            "status": response.status_code,
            "headers": dict(response.items()),
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "content": base64.b64encode(response.content).decode(),
        }
        self.rows.update(answer=self._cipher.encrypt(zlib.compress(json.dumps(answer).encode())).decode())

    def replay(self, stored: str) -> HttpResponse | None:
        from cryptography.fernet import InvalidToken

        try:
            answer = json.loads(zlib.decompress(self._cipher.decrypt(stored, ttl=REPLAY_SECONDS)))
        except InvalidToken:
            return None
        # Replay only to the same browser, whose cookies must be as they were before or after the response. Otherwise
        # another site could sign a visitor in to its own account, by making them repeat its sign-in.
        if self._cookies not in answer["browser"]:
            return None
        response = HttpResponse(base64.b64decode(answer["content"]), status=answer["status"], headers=answer["headers"])
        for cookie in answer["cookies"]:
            response.cookies.load(cookie)
        return response
