"""`handrail verify`"""

import argparse
import sys

from handrail.cli.setup import Commands, open_database, say


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("verify", help="check each project's event chain, and its records against it")
    parser.add_argument("--project", metavar="SLUG", help="only this one")
    parser.add_argument(
        "--head", action="append", default=[], help="a head copied earlier, which the chain must hold; can be repeated"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    open_database()
    from decisions.audit.verify import Break, Head, verify
    from handoffs.models import Project
    from handoffs.projects.management import get_project
    from handrail.audit.upgrading import unrecorded

    heads = [Head.read(text) for text in options.head]
    projects = dict(Project.objects.order_by("slug").values_list("slug", "pk"))
    wanted = {get_project(options.project).slug} if options.project else set(projects)
    is_whole = True
    for slug in sorted(wanted | {head.slug for head in heads}):
        try:
            if slug not in projects:
                raise Break("You copied a head of this project, but there is no such project.")
            head = verify(projects[slug], [head for head in heads if head.slug == slug])
            print(f"{slug}: intact. Its head is {head}")
            if projects[slug] in unrecorded():
                say(f"{slug}: its settings, roles and keys will be covered once `handrail serve` has started.")
        except Break as found:
            # The message quotes stored text, so escape any control characters before they reach the terminal.
            print(f"{slug}: BROKEN. {''.join(c if c.isprintable() else ascii(c)[1:-1] for c in str(found))}")
            is_whole = False
    if not projects and not heads:
        say("There are no projects to verify.")
    if not is_whole:
        sys.exit(1)
