from handoffs.actors import COMMAND_LINE
from handoffs.models import Project
from handrail.notifications.destinations import add_webhook
from tests.app.access.routes import SECRET, Route

ALL = "/p/<slug>/settings/notifications"
ROUTES = {
    f"GET {ALL}": Route("person"),
    f"POST {ALL}": Route("person", {"kind": "webhook", "url": "http://localhost/hook"}),
    f"GET {ALL}/<destination_id>": Route("person"),
    f"POST {ALL}/<destination_id>": Route("person", {"do": "replace_secret"}),
    f"GET {ALL}/<destination_id>/deliveries": Route("person"),
    "GET /accounts/notifications/": Route("member"),
    "POST /accounts/notifications/": Route("member", {"scope": "mine", "pace": "60"}),
}


def objects(agent, admin):
    hook, _ = add_webhook(Project.objects.get(slug="support"), "http://localhost/hook", name=SECRET, by=COMMAND_LINE)
    return {"destination_id": str(hook.pk)}
