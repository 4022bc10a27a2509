"""Markup in every field that an agent supplies stays text, on every page that an admin can reach."""

import re
from urllib.parse import quote, urlsplit

import pytest

from decisions.lifecycle.deadlines import catch_up
from handoffs.document import Artifact, Check, Document, Kind, Observation, Question, Run, Source
from tests.support.clients import agent_of, later, ok
from tests.support.crawling import Html, crawl

pytestmark = pytest.mark.once

LINK = "javascript:xss()"
# Short enough for a name. It is a link, and leaves an attribute in either quote or none, and raw-text elements.
MARKUP = (
    f"""{LINK} hx-get=/xss " xss="1" ' xss='1'></textarea></title></select><script>xss()</script><xss>"""
    """{{"tem"|add:"plated!"}}{%filter upper%}ran!{%endfilter%} [a](javascript:xss())"""
)
ADDRESSES = {"href", "xlink:href", "src", "action", "formaction", "data", "hx-get", "hx-post"}
CONTRACT = "applies_to: {to: '*2'}\nfields:\n  law: {type: constraint, probe: Which law}\nreadback: required"


def faults_in(html):
    faults = [word for word in ("templated!", "RAN!") if word in html.text]
    for tag, attributes in html.elements:
        is_inline_script = tag == "script" and "src" not in attributes and "json" not in attributes.get("type", "")
        if tag == "xss" or is_inline_script:
            faults.append(f"<{tag}>")
        for name, value in attributes.items():
            runs = name.startswith(("on", "hx-on", "data-hx-on")) or (name in ("hx-vals", "hx-vars") and "xss" in value)
            leads_to_script = name in ADDRESSES and re.sub(r"[\x00-\x20]", "", value).lower().startswith("javascript:")
            if runs or leads_to_script or "xss" in name or value == "/xss" or "templated!" in value:
                faults.append(f"<{tag} {name}={value}>")
    return faults


def filled(model, text, /, **given):
    """Every text field of the model, so that one added later is planted too."""
    texts = {field.alias or name: text for name, field in model.model_fields.items() if field.annotation is str}
    lists = {name: [text, f"{text} 2"] for name, field in model.model_fields.items() if field.annotation == list[str]}
    return {name: value for name, value in (texts | lists | given).items() if value is not None}


def document(text, kind, /, **given):
    data = {text: text, "command": text, "diff": f"@@ -1 +1 @@\n-{text}\n+{text}", "rows": [{text: text}] * 2}
    data |= {"list": [text, [text]], "old_string": text, "new_string": f"{text} 2", "long": f"{text}\n" * 22}
    written = f"# {text}\n\n{text}\n\n<{text}> ![{text}]({text}) [b](https://example.com '{text}')\n\n```{text}\n{text}"
    extra = {"fields": {text: text}}
    parts = {
        "kind": kind,
        "to": f"{text} 2",
        "summary": written,
        "arguments": data,
        "checks": [
            filled(Check, text, result="passed", checked_at=None) | extra,
            {"claim": text, "result": "failed", "source": LINK},
        ],
        "open_questions": [filled(Question, text) | extra],
        "sources": [filled(Source, text, access="ok") | extra, LINK],
        "artifacts": [
            filled(Artifact, text, sha256=None) | extra,
            {"path": "a.md", "url": LINK, "content": written + str(given.get("reason"))},
        ],
        "observations": [filled(Observation, text) | extra],
        "run": filled(Run, text, url=LINK),
        "quality": {text: 1},
        "state": data,
        "fields": {text: text, "law": text},
        **dict.fromkeys(("previous", "occurred_at", "sent_artifacts_digest", "phase", "operation_key", "text")),
    }
    return filled(Document, text, **parts | given)


def plant(text, project, admin):
    """Handoffs of each kind and status, a card of each kind, and all else that an agent can write."""
    agent, other = agent_of(project), f"{text} 2"
    task = f"/tasks/{quote(text, safe='')}"

    def send(kind, **given):
        return ok(agent.post("/handoffs", document(text, kind, **given)))

    ok(admin.put("/contracts/legal", CONTRACT))
    ok(agent.post("/tasks", {"ref": text, "goal": text, "plan": [text], "acceptance": [text], "owner": text}))
    ok(admin.patch(task, {"phases": [{"name": text, "acceptance": [text]}, other]}))
    first = admin.approve(send(Kind.TRANSFER, phase=text), edit={"allowed_next_action": other})
    said = dict.fromkeys(("goal", "constraint", "first_action"), text) | {"agent": other, "answers": {"law": "no"}}
    ok(agent.post(f"/handoffs/{first['id']}/readback", said | {"sources": [{"ref": text, "access": "denied"}]}))
    send(Kind.TRANSFER, constraints=["Another"], goal=other, reason=other, **{"from": other, "to": text})
    send(Kind.DELEGATION, **{"from": other, "to": text})
    send(Kind.RETURN)
    send(Kind.NOTE, text=text)
    send(Kind.TRANSFER, observed=True)
    ok(agent.post("/handoffs", document(text, Kind.TRANSFER, previous=text, phase=f"{text} 3")), 422)
    note = f"## {text}\n{text}\n## Next steps\n- {text}"
    ok(agent.request("POST", "/handoffs", {"Content-Type": "text/markdown"}, content=note, params={"from": text}))

    ask = {"kind": "action", "from": text, "tool": text, "arguments": {text: text}}
    done, doubted = (admin.approve(ok(agent.post("/handoffs", ask | {"operation_key": key}))) for key in (text, other))
    for action in (done, doubted):
        ok(agent.start(action))
    ok(agent.result(done, "failed", result={text: [text]}))
    admin.approve(send(Kind.ACTION, task_ref=other), edit={"arguments": {text: other, other: [text]}})
    ok(agent.post(f"/handoffs/{send(Kind.ACTION, task_ref=other, reason=other)['id']}/withdraw", {"reason": text}))
    with later(minutes=11):
        catch_up(project.pk)

    for _ in range(3):
        agent.delegate(text, other, text, task_ref=f"{text} 3")
    ok(agent.post(f"{task}/questions", {"question": text, "options": [text, other], "agent": text}))
    ok(agent.post(f"{task}/signoffs", {"summary": text}))
    agent.propose(text, task_ref=text, options=[text, other])
    rule = admin.approve(agent.propose(other, rule=True))
    agent.propose(f"{text} 3", replaces=rule["ref"])
    ok(agent.post("/tasks", {"ref": "done"}))
    ok(agent.post("/tasks/done/finish", {"summary": text}))
    namespace = quote(text.replace("/", ""), safe="")
    ok(agent.put(f"/memory/{namespace}/{quote(text, safe='')}", {"value": {text: [text]}, "agent": text}))
    return agent


def test_what_agents_supply_stays_text_on_every_page(project, admin):
    admin.person.is_superuser = True
    admin.person.save()
    agent = plant(MARKUP, project, admin)
    cards = agent.cards()
    assert {card["kind"] for card in cards} == {"handoff", "loop", "operation", "proposal", "question", "signoff"}

    # Every card, handoff and task is read. Of other pages, the first two of each kind.
    records = [card for card in cards if card["kind"] != "handoff"] + agent.items("/handoffs") + agent.items("/tasks")
    starts = [urlsplit(record["url"]).path for record in records]
    pages = list(crawl(admin.browser, "/", *starts, typing="xss", most=2, most_with_a_query=1))

    assert [(page.path, faults) for page in pages if (faults := faults_in(page.html))] == []
    assert [(page.path, page.status, page.found_on) for page in pages if page.status not in (200, 403)] == []
    showing = {page.route for page in pages if MARKUP in page.html.text}
    assert showing >= {"inbox", "review", "handoff", "task", "tasks", "decision", "decisions", "briefing", "memory_key"}
    assert showing >= {"search", "compare"}


@pytest.mark.parametrize(
    "page",
    [
        f"<p>{MARKUP}</p>",
        f"<textarea>{MARKUP}</textarea>",
        f'<p title="{MARKUP}">',
        f"<p title='{MARKUP}'>",
        f"<p title={MARKUP.partition('>')[0]}>",
        f'<a href=" {LINK}">',
        "<p>templated!</p>",
        "<p>RAN!</p>",
    ],
)
def test_the_check_notices_markup_that_got_through(page):
    assert faults_in(Html(page))
