from handoffs.actors import COMMAND_LINE
from handoffs.models import Project
from handrail.notifications.destinations import add_webhook
from handrail.notifications.models import Device
from tests.app.access.routes import SECRET, Route
from tests.support.push import Subscription

ALL = "/p/<slug>/settings/notifications"
ROUTES = {
    f"GET {ALL}": Route("person"),
    f"POST {ALL}": Route("person", {"kind": "webhook", "url": "http://localhost/hook"}),
    f"GET {ALL}/<destination_id>": Route("person"),
    f"POST {ALL}/<destination_id>": Route("person", {"do": "replace_secret"}),
    f"GET {ALL}/<destination_id>/deliveries": Route("person"),
    "GET /accounts/notifications/": Route("member"),
    "POST /accounts/notifications/": Route("member", {"scope": "mine", "pace": "60"}),
    "GET /accounts/notifications/devices": Route("member"),
    "POST /accounts/notifications/devices": Route("member", Subscription("https://localhost/new").fields),
    "POST /accounts/notifications/devices/<device_id>": Route("owner", {"do": "remove"}),
    "GET /service-worker.js": Route("nobody"),
}


def objects(agent, admin):
    hook, _ = add_webhook(Project.objects.get(slug="support"), "http://localhost/hook", name=SECRET, by=COMMAND_LINE)
    admin.browser.post("/accounts/notifications/devices", **Subscription("https://localhost/first").fields)
    return {"destination_id": str(hook.pk), "device_id": str(Device.objects.get().pk)}
