import argparse
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

from benchmarks import inbox, pages, serving, webhooks, writing
from benchmarks.forgetting import forgetting
from benchmarks.importing import importing
from benchmarks.overload import overload
from benchmarks.reading import reading
from benchmarks.reporting import reporting
from benchmarks.retention import retention
from benchmarks.reviewing import reviewing
from benchmarks.rig import Rig, installation
from benchmarks.totals import totals
from tests.support import programs

DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
PARTS: dict[str, Callable[..., serving.Figures]] = {
    "importing": importing,  # first, since a child's peak memory counts this process's size when it was forked
    "waking": serving.waking,
    "writing": writing.writing,
    "batches": writing.batching,
    "starting": serving.starting,
    "idle": serving.idling,
    "waiting": serving.waiting,
    "overload": overload,
    "reading": reading,
    "pages": pages.pages,
    "long-task": writing.a_long_task,
    "constraints": writing.changing_constraints,
    "diff": reviewing,
    "totals": totals,
    "forgetting": forgetting,
    "retention": retention,
    "report": reporting,
    "flood": inbox.flood,
    "spread": inbox.spread,
    "verdicts": inbox.verdicts,
    "webhooks": webhooks.keeping_up,
    "workers": webhooks.more_workers,
    "deadlines": webhooks.late_deadlines,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--database", nargs="+", choices=DATABASES, default=list(DATABASES))
    parser.add_argument(
        "--stored", type=int, default=1_000_000, help="handoffs for `reading`, `pages` and `totals`, at least 20,000"
    )
    parser.add_argument("--webhook-seconds", type=int, default=60, help="how long `webhooks` writes events")
    parser.add_argument("--tasks-a-day", type=int, default=10, help="for `retention`")
    options = parser.parse_args()
    table: dict[str, list[str]] = defaultdict(list)
    for database in options.database:
        pg_ctl = programs.find(database) or sys.exit(programs.how_to_get(database)) if database != "sqlite" else None
        with programs.postgresql(pg_ctl) if pg_ctl else nullcontext("") as cluster_url:
            for part in options.only:
                measure: Callable[[Rig], serving.Figures] = PARTS[part]
                if part in ("reading", "pages", "totals", "forgetting"):
                    measure = partial(PARTS[part], stored=options.stored)
                if part == "pages" and "reading" in options.only:
                    continue
                if part == "reading" and "pages" in options.only:
                    measure = partial(pages.after_reading, stored=options.stored)
                if part == "webhooks":
                    measure = partial(PARTS[part], seconds=options.webhook_seconds)
                if part == "retention":
                    measure = partial(retention, tasks_a_day=options.tasks_a_day)
                with installation(cluster_url) as rig:
                    for name, figure in measure(rig):
                        print(f"{DATABASES[database]}: {name}: {figure}", file=sys.stderr)
                        table[name].append(figure)
    print("| |", " | ".join(DATABASES[database] for database in options.database), "|")
    print("|---" * (len(options.database) + 1) + "|")
    for name, figures in table.items():
        print("|", " | ".join([name, *figures]), "|")


main()
