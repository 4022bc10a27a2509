"""Sends an event to a webhook, signed as the Standard Webhooks specification describes."""

import base64
import json
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

from handoffs import clock
from handoffs.db.compiled_queries import CompiledQuery, Param, read_together
from handoffs.encryption import can_read
from handoffs.models import Event, Project, Task
from handrail.notifications.models import Delivery
from handrail.web.event_json import event_json
from handrail.web.links import path_of, path_with_id, site_url

_EVENT = CompiledQuery(lambda: Event.objects.filter(project=Param("project"), seq=Param("seq")))
_ITS_TASK = CompiledQuery(
    lambda: Task.objects.filter(events__project=Param("id"), events__seq=Param("seq")).only("ref")
)


def prepare(delivery: Delivery) -> Callable[[float], str]:
    hook = delivery.destination
    body = json.dumps(_payload(delivery), separators=(",", ":"))
    secrets = [hook.secret]
    if hook.old_secret_until and hook.old_secret_until > clock.now() and can_read(hook, "old_secret"):
        secrets.append(hook.old_secret)

    def send(deadline: float) -> str:
        from standardwebhooks.webhooks import Webhook

        from handrail.notifications.transports import outgoing

        name, now = f"msg_{delivery.message_id.hex}", datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "Handrail",
            "webhook-id": name,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(Webhook(secret).sign(name, now, body) for secret in secrets),
        }
        if (parts := urlsplit(hook.url)).username is not None:
            login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        return f"It answered {outgoing.request('POST', hook.url, headers, body.encode(), deadline=deadline).status}."

    return send


def _payload(delivery: Delivery) -> dict[str, Any]:
    project = delivery.destination.project
    if delivery.event_seq is None:
        return {"type": "test", "timestamp": clock.stamp(delivery.created_at), "data": {"project": project.slug}}
    with read_together() as batch:
        events = batch.all(_EVENT, project=project, seq=delivery.event_seq)
        tasks = batch.all(_ITS_TASK, id=project.pk, seq=delivery.event_seq)
    [event] = events
    event.task = tasks[0] if tasks else None
    data = {"project": project.slug, "url": site_url() + _path(event, project), **event_json(event)}
    return {"type": event.type, "timestamp": clock.stamp(event.at), "data": data}


def _path(event: Event, project: Project) -> str:
    if event.review_id:
        return path_with_id("review", id=event.review_id)
    if event.handoff_id:
        return path_with_id("handoff", project.slug, id=event.handoff_id)
    return path_of(event.task, project) if event.task else "/"
