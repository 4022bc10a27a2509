"""Requests under rules with totals, with little stored and with much. All that is stored counts toward the totals.

`python -m benchmarks.totals FIRST LAST` copies the rows of the first refunds in SQL. It copies no events, so `verify`
would refuse the result.
"""

import os
import statistics
import subprocess
import sys
import uuid
from collections import defaultdict
from decimal import Decimal
from typing import Any

import django

from benchmarks.rig import Rig
from benchmarks.serving import Figures

ORIGINALS = 100
POLICY = {
    "rules": [
        {"when": {"tool": "refund", "total": {"of": "arguments.amount", "within": "24h", **limit}}, "then": "review"}
        for limit in ({"per": "arguments.order", "over": 200}, {"per": "agent", "over": 10**12})
    ]
    + [{"when": {"tool": ["refund", "credit"]}, "then": "allow"}]
}


def totals(rig: Rig, stored: int) -> Figures:
    def grown(first: int, last: int) -> dict[str, list[float]]:
        subprocess.run([sys.executable, "-m", __name__, str(first), str(last)], env=rig.environment, check=True)
        os.sync()  # or writing the copies out would slow the commits that are measured
        with rig.serving():
            return _times(rig)

    with rig.serving():
        agent = rig.agent()
        rig.person().call("PUT", "/policy", POLICY)
        for number in range(ORIGINALS):
            handoff = agent.call("POST", "/handoffs", _refund(f"R-{number}", 120))
            agent.call("POST", f"/handoffs/{handoff['id']}/start", {"arguments": handoff["outcome"]["arguments"]})
            agent.call("POST", f"/handoffs/{handoff['id']}/result", {"attempt": 1, "outcome": "succeeded"})
    few, many = grown(1, 99), grown(100, stored // ORIGINALS - 1)
    for name, times in many.items():
        for figure, of in (("median", statistics.median), ("95th percentile", _slowest_twentieth)):
            yield f"{name}, {figure}: {stored:,} stored (10,000)", f"{of(times):.1f} ms ({of(few[name]):.1f} ms)"


def _slowest_twentieth(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


def _refund(order: str, amount: int) -> dict[str, Any]:
    arguments = {"order": order, "amount": amount}
    return {"task_ref": order, "kind": "action", "from": "payer", "tool": "refund", "arguments": arguments}


def _times(rig: Rig) -> dict[str, list[float]]:
    """The requests take turns, so that a change in the machine's speed reaches all three alike."""
    orders, agent = [uuid.uuid4().hex for _ in range(220)], rig.agent()
    times: dict[str, list[float]] = defaultdict(list)
    for order in orders:
        requests = {
            "An action under no total": _refund(f"{order}-other", 120) | {"tool": "credit"},
            "A refund under two totals": _refund(order, 120),
            "A refund that goes over one": _refund(order, 90),
        }
        for name, request in requests.items():
            times[name].append(agent.milliseconds("POST", "/api/v1/handoffs", request))
    last = agent.call("GET", f"/reviews?task={orders[-1]}")["items"]
    if [total["sum"] for card in last for total in card["totals"]] != [210]:
        raise RuntimeError(f"The second refund did not go over its total: {last}")
    return {name: each[20:] for name, each in times.items()}  # The first twenty warm the threads and connections.


def grow(first: int, last: int) -> None:
    from django.db import connection, transaction

    from decisions.models import RunningTotal, TotalPart
    from handoffs.models import Handoff, Task

    is_sqlite = connection.vendor == "sqlite"
    originals = list(Task.objects.order_by("pk").values_list("pk", flat=True)[:ORIGINALS])
    shared = RunningTotal.objects.order_by("-parts")[0]  # the agent's
    digits = "substr(CAST(100000000 + n AS text), 2)"

    def copied(model: Any, field: Any) -> str:
        column = f't."{field.column}"'
        if (field.target_field if field.is_relation else field).get_internal_type() == "UUIDField":
            other = f"{digits} || substr(replace(CAST({column} AS text), '-', ''), 9)"
            return other if is_sqlite else f"CAST({other} AS uuid)"
        if field.name in ("task", "seq") or (model is Task and field.primary_key):
            return f"{column} + 1000000000 + CAST(n AS bigint) * 1000"  # far from those that the server gives out
        if field.name == "key":
            return f"CASE WHEN {column} = '{shared.key}' THEN {column} ELSE {digits} || substr({column}, 9) END"
        return f"{column} || '-' || n" if field.name in ("ref", "folded_ref") else column

    handoffs = f"SELECT id FROM {Handoff._meta.db_table} WHERE task_id <= {originals[-1]}"
    keys = f'SELECT "key" FROM {TotalPart._meta.db_table} WHERE handoff_id IN ({handoffs})'
    rows = {
        Task: f"id <= {originals[-1]}",
        Handoff: f"task_id <= {originals[-1]}",
        TotalPart: f"handoff_id IN ({handoffs})",
        RunningTotal: f'"key" IN ({keys}) AND id <> {shared.pk}',
    }
    with connection.cursor() as cursor:
        settings = ("synchronous=OFF", "cache_size=-1000000", "foreign_keys=OFF")  # for this process only
        for setting in (
            [f"PRAGMA {each}" for each in settings] if is_sqlite else ["SET session_replication_role=replica"]
        ):
            cursor.execute(setting)
        for model, condition in rows.items():
            table = model._meta.db_table
            fields = [
                f for f in model._meta.concrete_fields if model is Task or f.get_internal_type() != "BigAutoField"
            ]
            names = ", ".join(f'"{field.column}"' for field in fields)
            for start in range(first, last + 1, 1000):
                with transaction.atomic():
                    cursor.execute(
                        f"INSERT INTO {table} ({names}) WITH RECURSIVE copies (n) AS (SELECT {start} UNION ALL "
                        f"SELECT n + 1 FROM copies WHERE n < {min(last, start + 999)}), "
                        f"t AS MATERIALIZED (SELECT * FROM {table} WHERE {condition}) "
                        f"SELECT {', '.join(copied(model, field) for field in fields)} FROM copies CROSS JOIN t"
                    )
        added = (last - first + 1) * ORIGINALS
        shared.parts, shared.certain = shared.parts + added, str(Decimal(shared.certain) + 120 * added)
        shared.save()
        if not is_sqlite:
            cursor.execute("VACUUM ANALYZE")  # as autovacuum would have done by now


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    django.setup()
    grow(*map(int, sys.argv[1:]))
