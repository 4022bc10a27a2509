"""`handrail key`"""

import argparse

from handoffs.errors import NotFound
from handrail.cli.setup import Commands, open_database, say


def add_to(commands: Commands) -> None:
    actions = commands.add_parser("key", help="add, list and revoke keys").add_subparsers(required=True)
    adding = actions.add_parser("add", help="print a new key")
    adding.add_argument("--agent", default="", metavar="NAME", help="the one agent it speaks for (default: any)")
    adding.add_argument("--works-for", metavar="NAME", help="the person for whom the agent works")
    adding.add_argument("--person", metavar="NAME", help="make it this member's personal key")
    adding.add_argument("--label", default="", metavar="TEXT", help="where it is used")
    listing = actions.add_parser("list", help="list a project's keys")
    revoking = actions.add_parser("revoke", help="revoke a key")
    revoking.add_argument("prefix", help="the key, or its start as `key list` shows it")
    for parser, run in ((adding, add), (listing, show), (revoking, revoke)):
        parser.add_argument("--project", required=True, metavar="SLUG")
        parser.set_defaults(run=run)


def add(options: argparse.Namespace) -> None:
    open_database()
    from handoffs.actors import COMMAND_LINE
    from handoffs.projects.keys import create_key
    from handoffs.projects.management import get_project
    from handrail.accounts import get_person

    key = create_key(
        get_project(options.project),
        agent=options.agent,
        works_for=get_person(options.works_for) if options.works_for else None,
        person=get_person(options.person) if options.person else None,
        label=options.label,
        by=COMMAND_LINE,
    )
    print(key)


def show(options: argparse.Namespace) -> None:
    open_database()
    from handoffs.projects.management import get_project

    for key in get_project(options.project).keys.select_related("person").order_by("id"):
        holder = f"person {key.person.username}" if key.person else f"agent {key.agent or '(any)'}"
        print(
            key.prefix,
            holder,
            f"{key.created_at:%Y-%m-%d}",
            "revoked" if key.revoked_at else "active",
            f"used {key.last_used_at:%Y-%m-%d %H:%M}" if key.last_used_at else "no use recorded",
            key.label,
            sep="\t",
        )


def revoke(options: argparse.Namespace) -> None:
    open_database()
    from handoffs.actors import COMMAND_LINE
    from handoffs.projects.keys import revoke_key
    from handoffs.projects.management import get_project

    key = get_project(options.project).keys.filter(prefix=options.prefix.strip()[:11]).first()
    if key is None:
        raise NotFound(f"No key in {options.project} starts like that. `handrail key list` shows them.")
    revoke_key(key, by=COMMAND_LINE)
    say(f"Revoked {key.prefix}.")
