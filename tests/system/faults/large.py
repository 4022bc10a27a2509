"""Inputs that can be made at any size up to a limit, and the requests that take each through the product."""

import gzip
import json
import random
from functools import partial
from itertools import count, product

from handoffs.parsing.notes.blocks import MAX_LINES
from handoffs.parsing.values import MAX_BYTES, MAX_ITEMS
from handrail.traces.wire.requests import MAX_TRACE_BYTES
from tests.app.traces import spans
from tests.support.clients import ok, refused

ROOM = MAX_BYTES - 2000
ROUTE = {"task_ref": "T-1", "allowed_next_action": "Draft", "sources": ["a.pdf"]}
WORDS = ["".join(parts) for parts in product(*[["ba", "ke", "li", "mo", "ru", "sen", "tar", "vo"]] * 4)]
TEXTS = ("constraints", "acceptance", "decisions", "completed", "attempted", "planned", "awaiting_approval")
LISTS = (*TEXTS, "verified", "unknown", "open_questions", "sources", "observations")


def statements(number, seed, words=5):
    """Alike enough that each is a candidate for every other, and the same as none."""
    draw = random.Random(seed).choices
    return [f"Never send {' '.join(draw(WORDS, k=words))}" for _ in range(number)]


def lists(names, size, turn):
    words = 1 if len(names) > 4 else 5
    return {name: [f"{text} {n}" for n, text in enumerate(statements(size, f"{name}{turn}", words))] for name in names}


def two_handoffs(body, content_type, team, size):
    """The second is compared with the first; then it is shown, approved, read back and briefed on."""
    for turn, (sender, to) in enumerate([("researcher", "drafter"), ("drafter", "checker")]):
        content = body(size, turn)
        if isinstance(content, dict):
            content = json.dumps(ROUTE | content, separators=(",", ":"), ensure_ascii=False)
        query = {"kind": "transfer", "task_ref": "T-1", "from": sender, "to": to}
        with team.step("send"):
            sent = team.agent.request(
                "POST", "/handoffs", {"Content-Type": content_type}, params=query, content=content
            )
        handoff = ok(sent)
        if turn:
            with team.step("card"):
                team.admin.browser.read(f"/reviews/{handoff['review']['id']}")
        with team.step("verdict"):
            ok(team.admin.try_verdict(handoff, "approve"))
    with team.step("readback"):
        ok(team.agent.post(f"/handoffs/{handoff['id']}/readback", {"constraint": "Never send it", "goal": "Draft"}))
    with team.step("briefing"):
        team.agent.markdown("T-1")
    with team.step("task"):
        team.admin.browser.read(f"/p/{team.project.slug}/tasks/T-1")


def in_json(body):
    return partial(two_handoffs, body, "application/json")


def in_yaml(line, start="fields:\n"):
    """`line` is repeated to fill the size, in lists of no more than the limit."""

    def body(size, turn):
        lines = size // len(line)
        runs = (f" k{turn}{at}:\n" + line * min(1000, lines - at) for at in range(0, lines, 1000))
        return f"next_step: Draft\nsources: a.pdf\n{start}" + "".join(runs)

    return partial(two_handoffs, body, "application/yaml")


def in_note(piece, start="## Summary\n"):
    front = "---\nnext_step: Draft\nsources: a.pdf\n---\n"
    return partial(two_handoffs, lambda size, turn: f"{front}{start}{piece * size} {turn}", "text/markdown")


def sections(size, turn):
    items = iter(statements(size * 8, turn, 3))
    parts = (f"## Part {n}\n" + "".join(f"- {next(items)}\n" for _ in range(8)) for n in range(size))
    return "---\nnext_step: Draft\nsources: a.pdf\n---\n" + "".join(parts)


def grid(value, size):
    return [[value] * min(1000, size - at) for at in range(0, size, 1000)]


def nested(depth, value):
    return value if depth == 0 else [nested(depth - 1, value)]


def spellings(size, turn):
    """Constraints that all name one field, and then that field with a long value."""
    names = (f"limit{n:b}".replace("0", "-").replace("1", "_") for n in range(size))
    return {"limit": "x" * size * 300} if turn else {"constraints": [f"{name}: 5" for name in names]}


def citations(team, size):
    decision = team.admin.approve(team.agent.propose(statements(1, 0, size // 15 + 1)[0]))
    cited = [f"{decision['ref']}: {text}" for text in statements(size, 1)]
    with team.step("send"):
        team.agent.hand_off(decisions=cited)


def long_readback(team, size):
    constraints = ["; ".join(statements(10, n, 20)) for n in range(size)]
    handoff = team.admin.approve(team.agent.hand_off(constraints=constraints))
    with team.step("readback"):
        ok(team.agent.post(f"/handoffs/{handoff['id']}/readback", {"constraint": statements(1, 0, 200)[0]}))


def edited_action(team, size):
    arguments = [{"lines": statements(size, turn, 30)} for turn in (0, 1)]
    with team.step("send"):
        action = team.agent.act(arguments=arguments[0])
    with team.step("verdict"):
        ok(team.admin.try_verdict(action, "approve", edit={"arguments": arguments[1]}))
    with team.step("card"):
        team.admin.browser.read(f"/reviews/{action['review']['id']}")


def traces(team, size, *, transfers):
    trace = spans.Trace()
    root = trace.agent("agent-0", None, 0, size * 10)
    for number in range(size // 2 if transfers else size):
        if transfers:
            trace.transfer(f"agent-{number % 7}", f"agent-{(number + 1) % 7}", number * 10, root)
        else:
            trace.tool("look_up", root, number, number + 1)
    body = gzip.compress(spans.protobuf(trace.as_exported()), 1)
    with team.step("send"):
        assert spans.post(team.agent, body, spans.PROTOBUF, Content_Encoding="gzip").status_code == 200


# Each has the size that is just within a limit, and what to do at a size.
WITHIN = {
    "constraints": (MAX_ITEMS, in_json(partial(lists, ["constraints"]))),
    "questions and checks": (MAX_ITEMS, in_json(partial(lists, ["open_questions", "unknown", "verified"]))),
    "twelve lists": (MAX_ITEMS, in_json(partial(lists, LISTS))),
    "long constraints": (500, in_json(lambda size, turn: {"constraints": statements(size, turn, 380)})),
    "fields": (MAX_ITEMS, in_json(lambda size, turn: {"fields": dict(zip(count(), statements(size, turn)))})),
    "artifacts": (
        MAX_ITEMS,
        in_json(lambda size, turn: {"artifacts": [{"path": f"{n}.md", "content": f"v{turn}"} for n in range(size)]}),
    ),
    "one field, many spellings": (MAX_ITEMS, in_json(spellings)),
    "citations of a long decision": (MAX_ITEMS, citations),
    "a long readback": (900, long_readback),
    "an edited action": (MAX_ITEMS, edited_action),
    "values under a long key": (200_000, in_json(lambda size, turn: {"state": {"k" * size * 5: grid("a", size)}})),
    "secrets": (
        MAX_ITEMS,
        in_json(lambda size, turn: {"state": {"k" * size * 100: [f"AKIA{n:016}" for n in range(size)]}}),
    ),
    "one long text": (ROOM // 10, in_json(lambda size, turn: {"goal": statements(1, turn, size)[0]})),
    "JSON numbers": (ROOM // 2 - 2000, in_json(lambda size, turn: {"state": {"rows": grid(turn, size)}})),
    "JSON nesting": (MAX_ITEMS, in_json(lambda size, turn: {"state": {"rows": [nested(60, turn)] * size}})),
    "YAML lines": (ROOM - 8000, in_yaml(" - a\n")),
    "YAML brackets": (ROOM - 8000, in_yaml(" - [" + "[]," * 100 + "]\n")),
    "YAML aliases": (700_000, in_yaml(" - *a\n", "fields:\n a: &a a\n")),
    "note sections": (MAX_ITEMS - 10, partial(two_handoffs, sections, "text/markdown")),
    "note lines": (MAX_LINES - 10, in_note("a | b **c**: <d> `e` [f](g) - and so on\n")),
    "note paragraphs": (MAX_LINES // 2 - 10, in_note("- a\n* b\n")),
    "note marks": (ROOM // 8, in_note("*[`<_!(|", "## Constraints\n- ")),
    "note table": (
        MAX_ITEMS - 10,
        in_note("|a" * 200 + "|\n", "## Checks\n" + "|h" * 200 + "|\n" + "|-" * 200 + "|\n"),
    ),
    "spans": (99_999, partial(traces, transfers=False)),
    "spans that hand off": (4000, partial(traces, transfers=True)),
}


def refusal(content_type, body, status, code, team):
    content = body()
    with team.step("send"):
        response = team.agent.request("POST", "/handoffs", {"Content-Type": content_type}, content=content)
    refused(response, status, code)


def refusal_of_spans(content_type, body, status, team):
    content = body()
    with team.step("send"):
        response = spans.post(team.agent, content, content_type, Content_Encoding="gzip")
    assert response.status_code == status, response.content


def laughs(form):
    """Each anchor holds the one before it nine times."""
    return "a0: &a0 {k: []}\n" + "".join(f"a{n + 1}: &a{n + 1} {form.format(f'*a{n}, ' * 9)}\n" for n in range(30))


def chained_aliases():
    return "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} {'[' * 60}*a{n}{']' * 60}\n" for n in range(40))


def zipped(start, piece, end=b""):
    """Just within the limit when it is unzipped."""
    return gzip.compress(start + piece * ((MAX_TRACE_BYTES - 100) // len(piece)) + end, 1)


_json, _yaml, _note = (partial(refusal, kind) for kind in ("application/json", "application/yaml", "text/markdown"))
_protobuf, _spans = partial(refusal_of_spans, spans.PROTOBUF), partial(refusal_of_spans, spans.JSON)
PAST = {
    "a body of 20 MB": partial(_json, lambda: b" " * 10 * MAX_BYTES, 413, "too_large"),
    "JSON a million deep": partial(_json, lambda: '{"a":' + "[" * 10**6 + "]" * 10**6 + "}", 400, "too_deep"),
    "JSON with a million items": partial(_json, lambda: '{"a":[' + "0," * 10**6 + "0]}", 400, "too_many_items"),
    "a number of 2 MB": partial(_json, lambda: '{"a":' + "9" * ROOM + "}", 400, "invalid_number"),
    "YAML a million deep": partial(_yaml, lambda: "a: " + "[" * 10**6 + "]" * 10**6, 400, "too_deep"),
    "YAML with 500,000 items": partial(_yaml, lambda: "a:\n" + "- b\n" * 500_000, 400, "too_many_items"),
    "aliases that multiply": partial(_yaml, partial(laughs, "[{}]"), 400, "invalid_yaml"),
    "aliases that nest": partial(_yaml, chained_aliases, 400, "too_deep"),
    "a note of a million lines": partial(_note, lambda: "a\n" * 10**6, 400, "too_large"),
    "a note of 49,000 headings": partial(_note, lambda: "## a b\n" * 49_000, 400, "too_many_items"),
    "10 GB of spans, zipped": partial(_protobuf, lambda: gzip.compress(bytes(10**7)) * 1000, 413),
    "16 million empty span groups": partial(_protobuf, partial(zipped, b"", b"\x0a\x00"), 413),
    "11 million empty spans in JSON": partial(
        _spans, partial(zipped, b'{"resourceSpans":[{"scopeSpans":[{"spans":[', b"{},", b"{}]}]}]}"), 413
    ),
}
