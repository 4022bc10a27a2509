"""A project with one of everything, and a request that works for each route, to mix into generated ones."""

import re
from itertools import count

from tests.support.clients import ok

CONTRACT = {"applies_to": {"to": "auditor"}, "fields": {"goal": {"type": "fact"}}}
POLICY = {"rules": [{"when": {"kind": "action"}, "then": "review"}]}
LENIENT = {"rules": [{"when": {"kind": "action"}, "then": "allow"}]}
CHECKED = "rules: [{when: {tool: ship}, then: allow, spot_check: 100%, max_error: 5%}]"
TRANSFER = {"from": "researcher", "to": "drafter", "allowed_next_action": "Draft", "sources": ["a.pdf"]}
CONFIG = {"settings": {"stalled_minutes": 45}}
REASON = {"reason": "No longer wanted"}
_BODIES = {
    **dict.fromkeys(("hand_off", "check_handoff"), TRANSFER),
    "save_contract": CONTRACT,
    "replay_contract": {"applies_to": {"to": "drafter"}, "fields": {"budget": {"type": "fact"}}},
    "save_policy": POLICY,
    **dict.fromkeys(("preview_policy", "test_policy"), LENIENT),
    **dict.fromkeys(("withdraw_handoff", "withdraw_decision", "lift_constraint"), REASON),
    **dict.fromkeys(("apply_config", "preview_config"), CONFIG),
    "read_back": {"agent": "drafter", "goal": "Renew the lease"},
    "start_operation": {"arguments": {"amount": 500}},
    "report_result": {"attempt": 1, "outcome": "succeeded"},
    "hand_off_batch": {"items": [{"task_ref": "NOTES-1", "kind": "note", "summary": "Read the lease"}, {"to": "a"}]},
    "assign_review": {"person": "admin"},
    "ask": {"question": "Which year?", "options": ["This", "Next"]},
    "request_signoff": {"summary": "Drafted"},
    "comment": {"text": "Seen"},
    "create_task": {"ref": "NEW-1", "goal": "Renew the lease"},
    "change_task": {"goal": "Renew both leases"},
    "finish_task": {"summary": "Done"},
    "propose": {"text": "Renew for 24 months"},
    "save_phases": {"phases": []},
    "mark_spot_check": {"verdict": "right"},
    "set_pause": {"tool": "unused"},
    "upload_file": b"The lease",
    "remember": {"value": {"term": 24}},
}


def _approvals(handoffs):
    cards = [handoff["review"] for handoff in handoffs]
    return {"items": [{"review": card["id"], "digest": card["digest"], "verdict": "approve"} for card in cards]}


class Stock:
    def __init__(self, agent, admin):
        self.agent, self.admin, self.numbers = agent, admin, count(1)
        self.aimed = set()  # routes that have been tried on something real
        ok(admin.put("/contracts/audit", CONTRACT))
        ok(agent.put("/memory/leases/term", {"value": 12}))
        self.transfer = admin.approve(agent.hand_off(goal="Renew the lease", constraints=["Send nothing"]))
        self.pending = agent.act("drafter")
        self.decision = admin.approve(agent.propose("Renew for 12 months", task_ref="SUP-1"))
        admin.reject(agent.act(task_ref="REJECTED-1"))
        ok(agent.post("/tasks/SUP-1/questions", {"question": "Which lease?"}))

    def request(self, name, path):
        """A request that succeeds. What it would use up is made afresh."""
        ref = "SUP-1" if "/tasks/" in path else self.decision["ref"]
        thing = self.pending["review"] if "/reviews/" in path else self.transfer
        known = {"id": thing["id"], "ref": ref, "name": "audit", "namespace": "leases", "key": "term"}
        known |= {"body": _BODIES.get(name)} | self._afresh(name, f"OWN-{next(self.numbers)}")
        request = {"path_parameters": {part: known[part] for part in re.findall(r"{(\w+)}", path)}}
        media_type = "application/octet-stream" if isinstance(known["body"], bytes) else "application/json"
        return request | ({"body": known["body"], "media_type": media_type} if known["body"] else {})

    def _afresh(self, name, ref):
        agent, admin = self.agent, self.admin
        if name == "download_file":
            return {"id": ok(agent.post("/files?name=lease.txt", "The lease"))["id"]}
        if name == "withdraw_handoff":
            return {"id": agent.hand_off(task_ref=ref)["id"]}
        if name == "give_verdict":
            review = agent.act(task_ref=ref)["review"]
            return {"id": review["id"], "body": {"verdict": "approve", "digest": review["digest"]}}
        if name in ("start_operation", "report_result"):
            action = admin.approve(agent.act(task_ref=ref))
            if name == "report_result":
                ok(agent.start(action))
            return {"id": action["id"]}
        if name == "lift_constraint":
            admin.approve(agent.hand_off(task_ref=ref, constraints=["Send nothing"]))
            return {"ref": ref, "id": agent.task(ref)["constraints"][0]["id"]}
        if name == "withdraw_decision":
            return {"ref": admin.approve(agent.propose(f"Renew {ref}"))["ref"]}
        if name in ("request_signoff", "finish_task", "erase_content"):
            ok(admin.post("/tasks", {"ref": ref, "phases": ["draft"] if name == "request_signoff" else []}))
            return {"ref": ref} | ({"body": {"confirm": ref}} if name == "erase_content" else {})
        if name == "give_many_verdicts":
            return {"body": _approvals([agent.act(task_ref=ref)])}
        if name == "delete_memory":
            ok(agent.put(f"/memory/leases/{ref}", {"value": 12}))
            return {"key": ref}
        if name in ("list_pauses", "lift_pause"):
            return {"id": ok(admin.post("/pauses", {"tool": ref}))["id"]}
        if "standing_approval" in name:
            standing = {"when": {"tool": ref, "arguments": {"amount": 500}}, "for": "1h"}
            given = admin.approve(agent.act(tool=ref, task_ref=ref), standing=standing)["review"]["standing"]
            if name == "list_standing_approval_uses":
                agent.act(tool=ref, task_ref=f"{ref}-2", arguments={"amount": 500, "order": ref})
            return {"id": given["id"]}
        if name in ("list_spot_checks", "get_spot_check", "mark_spot_check", "resume_rule"):
            ok(admin.put("/policy", CHECKED))
            agent.act(tool="ship", task_ref=ref)
            check = admin.items("/spot-checks", state="open")[-1]
            return {"id": check["id"], "key": check["rule_key"]}
        if name in ("list_suggestions", "accept_suggestion", "dismiss_suggestion"):
            ok(admin.put("/policy", POLICY))
            if not admin.items("/policy/suggestions"):
                ok(
                    admin.post(
                        "/verdicts", _approvals(agent.hand_off("a", "b", task_ref=f"{ref}-{n}") for n in range(20))
                    )
                )
            [found] = admin.items("/policy/suggestions")
            return {"key": found["key"], "body": {"digest": found["digest"]} if name == "accept_suggestion" else None}
        return {}

    def mix_into(self, case, name, random):
        """Most cases name real things, and take some of their body from a request that works."""
        if random.random() < 0.15 and case.path_parameters and name in self.aimed:
            return
        self.aimed.add(name)
        real = self.request(name, case.operation.path)
        case.path_parameters = real["path_parameters"]
        if isinstance(case.body, dict) and isinstance(real.get("body"), dict):
            own = {key: value for key, value in case.body.items() if random.random() < 0.6}
            case.body = own | {
                key: value for key, value in real["body"].items() if key not in own or random.random() < 0.7
            }
