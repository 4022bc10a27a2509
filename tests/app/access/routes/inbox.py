from decisions.models import Review
from tests.app.access.routes import Route

ROUTES = {
    "GET /p/<slug>/alike/<likeness>": Route("member"),
    "POST /p/<slug>/alike/<likeness>": Route("person", {"verdict": "approve", "chosen": "{review_id}:{digest}"}),
    "GET /p/<slug>/flood": Route("member", query={"agent": "researcher"}),
    "POST /p/<slug>/flood": Route("person", {"reason": "x", "shown": "999"}, query={"agent": "researcher"}),
}


def objects(agent, admin):
    return {"likeness": Review.objects.earliest("seq").likeness}
