"""`handrail project`"""

import argparse

from handrail.cli.setup import Commands, open_database, say

_COUNTS = {
    "loop_repeats": "nearly equal handoffs or equal tool calls without progress that make a loop",
    "loop_transfers": "transfers on one route without progress that make a loop",
    "loop_unattended": "handoffs without a person that are flagged",
}
_MINUTES = {
    "stalled_minutes": "of silence after an approval that make a task stalled",
    "unreported_minutes": "without a result that put an operation in doubt",
    "approval_minutes": "for which an approved action can be started",
}
_SWITCHES = {
    "loops_hold": "hold the work in a loop, rather than only flag it",
    "loops_ignore_progress": "apply the loop counts even when the work advances",
    "observed_loops_open_cards": "open a card for a loop of observed handoffs",
    "needs_evidence": "require evidence in each transfer",
    "allows_personal_keys": "accept personal keys",
    "push_shows_content": "show the titles of cards in push notifications",
}


def add_to(commands: Commands) -> None:
    actions = commands.add_parser("project", help="add, list and set up projects").add_subparsers(required=True)
    parser = actions.add_parser("add", help="create a project")
    parser.add_argument("slug")
    parser.add_argument("--name", default="", help="what pages call it")
    parser.add_argument(
        "--policy",
        choices=["support", "coding", "watch", "review", "route"],
        default="review",
        help="what the project is for: support (also called route), coding agents, or watching only. "
        "The default is to review every transfer and action",
    )
    _add_keep_days(parser)
    parser.set_defaults(run=add)

    parser = actions.add_parser("set", help="change a project's settings, and print them")
    parser.add_argument("slug")
    for name, meaning in _COUNTS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N", help=f"{meaning}; 0 is off")
    for name, meaning in _MINUTES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N", help=f"minutes {meaning}")
    for name, meaning in _SWITCHES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", action=argparse.BooleanOptionalAction, help=meaning)
    _add_keep_days(parser)
    parser.set_defaults(run=change)

    actions.add_parser("list", help="list the projects").set_defaults(run=show)


def _add_keep_days(parser: argparse.ArgumentParser) -> None:
    meaning = "days for which a finished or idle task keeps its content, or `forever`, which a new project starts with"
    parser.add_argument("--keep-days", type=_days, default=argparse.SUPPRESS, metavar="N", help=meaning)


def _days(text: str) -> int | None:
    if text.lower() == "forever":
        return None
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= 36_500):
        raise argparse.ArgumentTypeError("give a number of days from 1 to 36500, or `forever`")
    return int(text)


def add(options: argparse.Namespace) -> None:
    open_database()
    from django.db import transaction

    from decisions.policy.saving import start_project
    from handoffs.actors import COMMAND_LINE
    from handoffs.projects.management import change_settings

    with transaction.atomic():
        project = start_project(options.slug, name=options.name, policy=options.policy, by=COMMAND_LINE)
        if getattr(options, "keep_days", None):
            change_settings(project, by=COMMAND_LINE, keep_days=options.keep_days)
    say(f"Created {project.slug}. Make a key for its agents with `handrail key add --project {project.slug}`.")


def change(options: argparse.Namespace) -> None:
    open_database()
    from handoffs.actors import COMMAND_LINE
    from handoffs.projects.management import change_settings, get_project

    project, names = get_project(options.slug), [*_COUNTS, *_MINUTES, *_SWITCHES]
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    if given := given | ({"keep_days": options.keep_days} if "keep_days" in options else {}):
        project = change_settings(project, by=COMMAND_LINE, **given)
    for name in names:
        print(name.replace("_", "-"), getattr(project, name), sep="\t")
    print("keep-days", project.keep_days or "forever", sep="\t")


def show(options: argparse.Namespace) -> None:
    open_database()
    from handoffs.models import Project

    for project in Project.objects.order_by("slug"):
        print(project.slug, project.name, sep="\t")
