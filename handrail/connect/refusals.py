"""Records agents' refused requests for a week, so that the Connect page can explain why nothing arrives.

They are counted in memory and saved once a second, so that anonymous requests cannot each cause a write.
"""

import re
import threading
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.http import HttpRequest
from starlette.requests import Request

from handoffs import clock
from handoffs.credentials import remove_credentials
from handoffs.db.masking import masked
from handoffs.digests import hash_token
from handoffs.models import Key, Project
from handoffs.parsing.text import storable
from handoffs.text import shorten
from handrail.connect.models import Refusal
from handrail.connected_apps import THROUGH_MCP
from handrail.connected_apps.models import Token

KEPT_FOR = timedelta(days=7)
_MOST_UNSAVED = 100
_QUOTATION = re.compile(r"“[^”]{0,400}”|(?<!\w)'[^']{0,400}'|\"[^\"]{0,400}\"")
_DOORS = {"/api/": "REST", "/mcp": "MCP", "/v1/traces": "traces"}
# A request without a valid key has no project, so every project's admins see its row. The row therefore gets one of
# these fixed messages, and none of the sender's text.
_WITHOUT_A_KEY = {
    "key_required": "The request had no `Authorization: Bearer KEY` header.",
    "bad_key": "The key is not one that this server made.",
    "unknown_host": "The request used a host name that this server does not answer to. Set HANDRAIL_URL.",
}


@dataclass(frozen=True)
class _Kind:
    token_hash: str
    prefix: str
    door: str
    code: str


_lock = threading.Lock()
_unsaved: dict[_Kind, tuple[int, str]] = {}


def note(request: HttpRequest | Request, code: str, detail: str) -> None:
    """Count a refusal in memory. This does not use the database, so the ASGI layer can call it too."""
    path = request.path if isinstance(request, HttpRequest) else request.scope["path"]
    if isinstance(request, HttpRequest) and THROUGH_MCP in request.META.get("asgi.scope", {}):
        path = "/mcp"
    door = next((name for start, name in _DOORS.items() if path.startswith(start)), None)
    if door is None:
        return
    token = storable(request.headers.get("Authorization", "").strip().rpartition(" ")[2].strip("\"'"))
    kind = _Kind(hash_token(token), token[:11], door, code)
    with _lock:
        if kind in _unsaved or len(_unsaved) < _MOST_UNSAVED:
            _unsaved[kind] = (_unsaved.get(kind, (0, ""))[0] + 1, detail)


def save() -> None:
    with _lock:
        tallies = dict(_unsaved)
        _unsaved.clear()
    if not tallies:
        return
    with transaction.atomic():
        Refusal.objects.filter(last_at__lt=clock.now() - KEPT_FOR).delete()
        for kind, (count, detail) in tallies.items():
            _add(kind, count, detail)


def latest(project: Project | None) -> QuerySet[Refusal]:
    return Refusal.objects.filter(project=project, last_at__gte=clock.now() - KEPT_FOR).order_by("-last_at")[:20]


def _add(kind: _Kind, count: int, detail: str) -> None:
    code = kind.code
    keys, signed_in = Key.objects.all(), Token.objects.filter(token_hash=kind.token_hash).values("connection__key")
    key = keys.filter(token_hash=kind.token_hash).first() or keys.filter(pk__in=signed_in).first()
    if key and key.revoked_at:
        code, detail = "key_revoked", "This key has been revoked."
    elif key is None and (key := keys.filter(prefix=kind.prefix).first()):
        code, detail = "key_mistyped", "The key begins like this one, but is cut short or mistyped."
    elif key is None:
        if code not in _WITHOUT_A_KEY:
            return
        detail = _WITHOUT_A_KEY[code]
    if key and key.project.masking:
        # A quotation may be cut short, or come from a named field, and then nothing would recognise it.
        detail = masked(key.project, _QUOTATION.sub("“…”", detail))
    same = {"project_id": key and key.project_id, "key_prefix": key.prefix if key else "", "door": kind.door}
    fresh = {"detail": shorten(remove_credentials(storable(detail))[0], 400), "last_at": clock.now()}
    if not Refusal.objects.filter(**same, code=code).update(count=F("count") + count, **fresh):
        Refusal.objects.create(**same, code=code, count=count, **fresh)
