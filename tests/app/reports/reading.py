import csv
import io

from tests.support.clients import ok

POLICY = """
rules:
  - {name: Small (under 50) refunds, when: {tool: refund, arguments: {amount: {under: 50}}}, then: allow}
  - {name: Large refunds, when: {tool: refund, arguments: {amount: {over: 1000}}}, then: review, approvals: 2}
  - {name: Refunds, when: {tool: refund}, then: review, expires_after: 1h}
  - {when: {tool: drop_table}, then: deny, reason: Never in production}
"""


def refund(agent, ref, amount, **fields):
    return agent.act("payer", arguments={"order": ref, "amount": amount}, task_ref=ref, **fields)


def reported(who, **query):
    """Each task's latest action in the report."""
    return {action["task_ref"]: action for action in ok(who.get("/reports/actions", **query))["items"]}


def rows_of(response):
    assert (response.status_code, response.headers["content-type"]) == (200, "text/csv; charset=utf-8")
    assert response.content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))
