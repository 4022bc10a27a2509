from tests.app.access.routes import SECRET, Route
from tests.support.clients import ok

CHECK, RULE = {"id": "check_id"}, {"key": "rule_key"}
SUGGESTION, ACCEPTANCE = {"key": "suggestion"}, {"digest": "{suggestion_digest}"}
ROUTES = {
    "GET /api/v1/verdicts/export": Route("member"),
    "POST /api/v1/policy/test": Route("member", {"rules": []}),
    "GET /api/v1/policy/suggestions": Route("person"),
    "POST /api/v1/policy/suggestions/<key>/accept": Route("person", ACCEPTANCE, names=SUGGESTION),
    "POST /api/v1/policy/suggestions/<key>/dismiss": Route("person", names=SUGGESTION),
    "GET /p/<slug>/verdicts.jsonl": Route("member"),
    "GET /p/<slug>/policy/suggestions": Route("person"),
    "POST /p/<slug>/policy/suggestions/<key>/accept": Route("person", ACCEPTANCE, names=SUGGESTION),
    "POST /p/<slug>/policy/suggestions/<key>/dismiss": Route("person", names=SUGGESTION),
    "GET /api/v1/spot-checks": Route("viewer"),
    "GET /api/v1/spot-checks/<id>": Route("viewer", names=CHECK),
    "POST /api/v1/spot-checks/<id>/verdicts": Route("person", {"verdict": "right"}, names=CHECK),
    "GET /api/v1/policy/rules": Route("member"),
    "POST /api/v1/policy/rules/<key>/resume": Route("person", names=RULE),
    "GET /p/<slug>/spot-checks": Route("member"),
    "GET /p/<slug>/spot-checks/<check_id>": Route("member"),
    "POST /p/<slug>/spot-checks/<check_id>/verdict": Route("person", {"verdict": "right"}),
    "POST /p/<slug>/policy/rules/<key>/resume": Route("person", names=RULE),
}


def objects(agent, admin):
    ok(admin.put("/policy", "rules: [{when: {tool: ship}, then: allow, spot_check: 100%, max_error: 5%}]"))
    agent.act(tool="ship", task_ref="SUP-7", summary=SECRET)
    [check] = admin.items("/spot-checks")
    for number in range(20):
        card = agent.hand_off("scout", "guide", SECRET, task_ref=f"TOUR-{number}")
        ok(admin.try_verdict(card, "approve"))
    [suggestion] = admin.items("/policy/suggestions")
    return {
        "check_id": check["id"],
        "rule_key": check["rule_key"],
        "suggestion": suggestion["key"],
        "suggestion_digest": suggestion["digest"],
    }
