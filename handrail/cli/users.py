"""`handrail user`"""

import argparse
import sys

from handrail.cli.setup import Commands, open_database, say


def add_to(commands: Commands) -> None:
    actions = commands.add_parser("user", help="add people and sign them in").add_subparsers(required=True)
    parser = actions.add_parser("add", help="create a person, or give an existing one the role")
    parser.add_argument("name")
    parser.add_argument("--admin", action="store_true", help="an admin of every project")
    parser.add_argument("--project", metavar="SLUG")
    parser.add_argument("--role", type=str.lower, choices=["viewer", "reviewer", "approver", "admin"])
    parser.add_argument("--password-stdin", action="store_true", help="read a password from standard input")
    parser.add_argument("--email", metavar="ADDRESS", help="their address, which then counts as confirmed")
    parser.set_defaults(run=add)

    parser = actions.add_parser("link", help="print a single-use sign-in link")
    parser.add_argument("name")
    parser.add_argument("--forget-password", action="store_true", help="remove their password, so they can set one")
    parser.set_defaults(run=link)

    for name, run, does in (
        ("remove-two-step", remove_two_step, "remove a lost authenticator app and its recovery codes"),
        ("disconnect", disconnect, "forget which identity at the single sign-on provider is theirs"),
    ):
        parser = actions.add_parser(name, help=does)
        parser.add_argument("name")
        parser.set_defaults(run=run)


def add(options: argparse.Namespace) -> None:
    if bool(options.project) != bool(options.role):
        sys.exit("handrail: give --project and --role together.")
    password = sys.stdin.readline().rstrip("\r\n").removeprefix("\ufeff") if options.password_stdin else None
    open_database()
    from django.db import transaction

    from handoffs.actors import COMMAND_LINE
    from handoffs.models import Role
    from handoffs.projects.management import get_project
    from handrail.accounts import hash_password, save_person
    from handrail.accounts.addresses import read_address, set_address
    from handrail.administration import members, people

    hashed = None if password is None else hash_password(password)
    with transaction.atomic():
        person = save_person(options.name, password=hashed)
        if options.admin:
            people.set_installation_admin(person, True, by=COMMAND_LINE)
        if options.email is not None:
            set_address(person, read_address(options.email), confirmed=True)
        if options.project:
            members.change_role(get_project(options.project), person, Role(options.role), by=COMMAND_LINE)
    say(f"Saved {person.username}" + (f" as {options.role} in {options.project}." if options.project else "."))
    if not person.has_usable_password():
        say(f"They have no password yet. `handrail user link {person.username}` prints a sign-in link.")


def link(options: argparse.Namespace) -> None:
    open_database()
    from django.conf import settings

    from handoffs.actors import COMMAND_LINE
    from handrail.accounts import get_person
    from handrail.administration.people import make_sign_in_link, reset

    person = get_person(options.name)
    if options.forget_password:
        reset(person, "password", by=COMMAND_LINE)
    path = make_sign_in_link(person, by=COMMAND_LINE)
    if not settings.PUBLIC_URL:
        say("HANDRAIL_URL is not set, so this link assumes the default address.")
    print((settings.PUBLIC_URL or "http://127.0.0.1:8000") + path)


def remove_two_step(options: argparse.Namespace) -> None:
    open_database()
    from handoffs.actors import COMMAND_LINE
    from handrail.accounts import get_person
    from handrail.administration.people import reset

    person = get_person(options.name)
    had_any = reset(person, "two_step", by=COMMAND_LINE)
    say(f"{person.username} " + ("is no longer asked for a code." if had_any else "has no two-step sign-in."))


def disconnect(options: argparse.Namespace) -> None:
    open_database()
    from handoffs.actors import COMMAND_LINE
    from handrail.accounts import get_person
    from handrail.administration.people import reset

    person = get_person(options.name)
    was_connected = reset(person, "single_sign_on", by=COMMAND_LINE)
    say(f"{person.username} " + ("is no longer" if was_connected else "was not") + " connected to single sign-on.")
