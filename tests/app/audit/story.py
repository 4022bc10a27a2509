"""One task to which nearly everything happens. One word is in each piece of its content, and in nothing else."""

from types import SimpleNamespace

from tests.support.clients import ok

WORD = "zebrafish"


def tell_story(agent, admin, word=WORD, *, in_tool_names=True):
    def w(what):
        return f"{word} {what}"

    contract = {
        "applies_to": {"to": "drafter"},
        "fields": {"region": {"type": "constraint", "probe": "Which region?"}},
    }
    ok(admin.put("/contracts/drafting", contract))
    ok(agent.put("/memory/notes/latest", {"value": "kept"}))
    phases = [{"name": w("plan"), "acceptance": [w("phase check")]}, w("write")]
    ok(admin.post("/tasks", {"ref": "SUP-1", "goal": w("goal"), "plan": [w("step")], "phases": phases}))
    ok(admin.patch("/tasks/SUP-1", {"goal": w("new goal"), "acceptance": [w("done when")]}))
    rich = {
        "region": w("region"),
        word: {word: 1},
        "constraints": [w("never"), w("always")],
        "decisions": [w("claimed")],
        "checks": [{"claim": w("phase check"), "result": "failed", "detail": w("detail")}],
        "open_questions": [{"question": w("open"), "resolver": w("resolver")}],
        "artifacts": [{"path": f"{word}.md", "content": w("content")}],
        "completed": [w("completed")],
        "run": {"turn_id": w("turn"), "thread_id": w("thread"), "call_id": w("call")},
    }
    agent.try_hand_off(action=w("incomplete"), sources=[{"ref": w("source"), "access": "denied"}])
    admin.reject(agent.hand_off(action=w("rejected"), region=w("region")), reason=w("no"))
    transfer = agent.hand_off("researcher", None, w("draft"), key="once", **rich)
    admin.approve(transfer, reason=w("yes"), edit={"allowed_next_action": w("narrowed")})
    reading = {"agent": "drafter", "goal": w("g"), "first_action": w("first"), "answers": {"region": w("answer")}}
    ok(agent.post(f"/handoffs/{transfer['id']}/readback", reading | {"sources": [{"ref": w("s"), "access": "denied"}]}))
    ok(admin.post(f"/tasks/SUP-1/constraints/{agent.task()['constraints'][0]['id']}/lift", {"reason": w("lifted")}))
    admin.browser.post("/p/support/comment/SUP-1", text=w("comment"))
    question = ok(agent.post("/tasks/SUP-1/questions", {"question": w("question"), "options": [w("option")]}))
    admin.verdict(question, "answer", option=w("option"), answer=w("answer"), decide=True)
    decision = admin.approve(agent.propose(w("rule"), task_ref="SUP-1", rule=True), link=f"https://example.com/{word}")
    agent.propose(w("undecided"), task_ref="SUP-1")
    signoff = ok(agent.post("/tasks/SUP-1/signoffs", {"summary": w("ready")}))
    admin.approve(signoff, reason=w("all the same"))

    def act(name):
        return agent.act("drafter", w(name) if in_tool_names else name, {word: w(name)}, operation_key=w(name))

    done, doubted, started, unused, waiting = map(act, ("done", "doubted", "started", "unused", "waiting"))
    admin.approve(done, edit={"arguments": {word: w("edited")}})
    ok(agent.start(done, {word: w("edited")}))
    ok(agent.result(done, result={word: w("result")}))
    for action in (doubted, started, unused):
        admin.approve(action)
    agent.start(unused, {word: 0})
    for action in (doubted, doubted, started):
        agent.start(action)
    agent.hand_off("drafter", None, None, kind="note", summary=w("note"))
    for _ in range(3):
        agent.delegate("drafter", "checker", w("again"))
    agent.hand_off("drafter", "editor", w("seen"), observed=True)
    other = admin.approve(agent.hand_off(to="editor", task_ref="SUP-2", action="Keep these words"))
    return SimpleNamespace(**{name: value for name, value in locals().items() if isinstance(value, dict)})
