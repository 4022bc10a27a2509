"""The `handrail` command. Its modules import Django code inside functions, because Django must be set up first."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Container, Sequence
from contextlib import nullcontext
from importlib.metadata import version

from handoffs.errors import Refused
from handoffs.parsing.text import storable
from handrail.cli import (
    backup,
    check,
    config,
    encryption,
    forget,
    importing,
    keys,
    policy,
    projects,
    prune,
    serve,
    users,
    verify,
    worker,
)
from handrail.cli.setup import Commands, clear_old_copies, migration_lock


def main(arguments: Sequence[str] | None = None) -> None:
    gc.set_threshold(50_000)  # at the default of 700, the garbage collector keeps running during imports
    arguments = _take_data_folder(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # agents' text must print in any locale
    os.environ["DJANGO_SETTINGS_MODULE"] = "handrail.settings"
    parser, commands = command_line()

    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    try:
        if _is_djangos(arguments, ours=commands.choices):
            from django.core import checks
            from django.core.management import execute_from_command_line
            from django.utils.module_loading import import_string

            if arguments[0] == "check":
                checks.register(lambda **_: import_string("handrail.stored_secrets.checks.system_check")())
            with migration_lock() if arguments[0] == "migrate" else nullcontext():
                execute_from_command_line(["handrail", *arguments])
                if arguments[0] == "migrate":
                    clear_old_copies()
        else:
            options = parser.parse_args(arguments or ["--help"])
            texts = [value for name, value in vars(options).items() if isinstance(value, str) and name != "file"]
            if any(storable(text) != text for text in texts):
                sys.exit("handrail: an argument is not valid text in this terminal's encoding.")
            options.run(options)
    except (Refused, ImproperlyConfigured) as error:
        sys.exit(f"handrail: {error}")
    except OperationalError as error:
        sys.exit(f"handrail: the database is unavailable: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def command_line() -> tuple[argparse.ArgumentParser, Commands]:
    parser = argparse.ArgumentParser(
        prog="handrail",
        description="Review what AI agents hand to each other.",
        epilog="Django's own commands, such as `shell` and `migrate`, work too.",
    )
    parser.add_argument("--version", action="version", version=version("handrail"))
    parser.add_argument("--data", metavar="DIR", help="the data folder (default: HANDRAIL_DATA, or your own)")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (
        serve,
        projects,
        users,
        keys,
        check,
        importing,
        policy,
        config,
        worker,
        backup,
        encryption,
        prune,
        verify,
        forget,
    ):
        module.add_to(commands)
    return parser, commands


def _take_data_folder(arguments: Sequence[str]) -> list[str]:
    """Remove `--data` from the arguments and set HANDRAIL_DATA from it, which must happen before the settings load."""
    parser = argparse.ArgumentParser(prog="handrail", add_help=False, allow_abbrev=False)
    parser.add_argument("--data")
    options, rest = parser.parse_known_args(arguments)
    if options.data:
        os.environ["HANDRAIL_DATA"] = options.data
    return rest


def _is_djangos(arguments: list[str], *, ours: Container[str]) -> bool:
    command = arguments[0] if arguments else "-"
    if command == "check":  # Django has a `check` command too; ours takes a file
        return len(arguments) == 1 or "--deploy" in arguments
    if command in ours or command.startswith("-"):
        return False
    import django
    from django.core.management import get_commands

    django.setup()
    return command in get_commands()
