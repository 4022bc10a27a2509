"""`handrail prune`"""

import argparse
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from handrail.cli.setup import Commands, open_database, say

if TYPE_CHECKING:
    from handoffs.models import Project
    from handrail.audit.retention import Summary

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("prune", help="remove the content of tasks that are finished or idle")
    parser.add_argument("--project", required=True, metavar="SLUG")
    parser.add_argument(
        "--older-than",
        type=_age,
        metavar="AGE",
        help="how long a task must have been idle, such as 90d or 12h (default: the project's --keep-days)",
    )
    parser.add_argument("--dry-run", action="store_true", help="say what would be pruned, and change nothing")
    parser.set_defaults(run=run)


def _age(text: str) -> timedelta:
    """Minutes must be spelt `min`, since whoever types `6m` may mean months."""
    found = re.fullmatch(r"([0-9]{1,9}) ?(s|min|h|d|days?|w)", text.strip().lower())
    if not found or (seconds := int(found[1]) * _UNITS[found[2][0]]) > 36_500 * _UNITS["d"]:
        raise argparse.ArgumentTypeError(
            "give a whole number and a unit (w, d, h, min or s), such as 90d, up to 36500d"
        )
    return timedelta(seconds=seconds)


def run(options: argparse.Namespace) -> None:
    open_database()
    from decisions.retention.selection import BROKEN
    from handoffs import clock
    from handoffs.db.transaction import require_unarchived
    from handoffs.projects.management import get_project

    project, age = get_project(options.project), options.older_than
    require_unarchived(project)
    if age is None and project.keep_days is None:
        sys.exit(f"handrail: {project.slug} keeps content for ever. Say what to prune, such as --older-than 90d.")
    before = clock.now() - (timedelta(days=project.keep_days or 0) if age is None else age)
    summary = _preview(project, before) if options.dry_run else _prune(project, before)
    what = f"{_counted(summary.tasks, 'task')} with {_counted(summary.handoffs, 'handoff')}"
    since = f"idle since before {before:%Y-%m-%d %H:%M} UTC"
    print(f"{'Would prune' if options.dry_run else 'Pruned'} {what} in {project.slug}, {since}.")
    for reason, count in summary.staying.most_common():
        print(f"Kept {_counted(count, 'task')}: {reason}.")
    if not options.dry_run:
        _scrub()
    if summary.staying[BROKEN]:
        sys.exit(1)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _preview(project: "Project", before: datetime) -> "Summary":
    from decisions.retention import pruning, selection
    from handrail.audit.retention import Summary

    summary = Summary()
    for outcome in pruning.preview(project, selection.idle_tasks(project, before)):
        summary.add(outcome)
    return summary


def _prune(project: "Project", before: datetime) -> "Summary":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from decisions.retention import selection
    from decisions.retention.pacing import Pace
    from handoffs.actors import COMMAND_LINE
    from handrail.audit import retention

    console, columns = Console(stderr=True), (*Progress.get_default_columns(), MofNCompleteColumn())
    with _turn(project), Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as shown:
        tasks = selection.idle_tasks(project, before)
        bar = shown.add_task("Pruning", total=len(tasks))
        return retention.prune(project, tasks, before, by=COMMAND_LINE, pace=Pace(), on_task=lambda: shown.advance(bar))


@contextmanager
def _turn(project: "Project") -> Iterator[None]:
    from handrail.audit import retention

    has_said = False
    while True:
        with retention.turn(project) as is_ours:
            if is_ours:
                yield
                return
        if not has_said:
            say(f"Another process is pruning {project.slug}. Waiting for it to finish.")
        has_said = True
        time.sleep(0.2)


def _scrub() -> None:
    """Run even if nothing was pruned, since an earlier run may have been killed before it got here."""
    from rich.console import Console

    from handrail.audit.scrubbing import scrub

    with Console(stderr=True).status("Clearing the search index and the database's free space"):
        scrub()
