"""`handrail backup` and `handrail restore`"""

import argparse
import signal
import sys
from contextlib import nullcontext
from pathlib import Path

from handoffs.errors import Refused
from handrail.cli.setup import Commands, clear_old_copies, migration_lock, open_database, say

_COUNTED = {"project": "handoffs.project", "task": "handoffs.task", "handoff": "handoffs.handoff"}


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("backup", help="write everything to one file, even while serving")
    parser.add_argument("file", help="an earlier backup there is replaced; - is standard output")
    parser.set_defaults(run=run_backup)
    parser = commands.add_parser("restore", help="fill an empty database from a backup")
    parser.add_argument("file", help="what `handrail backup` wrote; - is standard input")
    parser.add_argument("--overwrite", action="store_true", help="discard all that the database holds now")
    parser.set_defaults(run=run_restore)


def run_backup(options: argparse.Namespace) -> None:
    _begin()
    from django.db import connection

    from handrail.backups.files import replacing
    from handrail.backups.saving import back_up

    if "django_migrations" not in connection.introspection.table_names():
        open_database(any_encoding=True)  # A backup is how data leaves a database that the other commands refuse.
    try:
        with nullcontext(sys.stdout.buffer) if _to_pipe(options.file) else replacing(_target(options.file)) as file:
            counts = back_up(file)
    except OSError as error:
        sys.exit(f"handrail: cannot write {options.file}: {error.strerror}.")
    say(f"Backed up {_summary(counts)}. The file holds secrets: keep it private.")
    if not counts.get(_COUNTED["project"]):
        say("This database has no projects. If that is a surprise, check --data and HANDRAIL_DATABASE_URL.")
    _say_which_keys_it_needs()


def _say_which_keys_it_needs() -> None:
    from handoffs.encryption import keyring
    from handrail.stored_secrets import inventory

    if not inventory.is_migrated():
        return
    counts = inventory.counts_by_key()
    for key in (key for key_id, key in keyring().by_id().items() if counts[key_id]):
        if key == keyring().derived:
            say(
                "Whoever has the file can decrypt the stored secrets, because their key is derived from the secret key "
                "in it. To prevent that, give Handrail an encryption key of its own: see `handrail encryption rotate`."
            )
        else:
            say(f"It does not hold the encryption key {key.id} from {key.source}. Keep a copy apart from the backup.")


def _to_pipe(name: str) -> bool:
    if name == "-" and sys.stdout.isatty():
        sys.exit("handrail: a backup is not text. Name a file, or redirect the output.")
    return name == "-"


def _target(name: str) -> Path:
    from handrail.backups.archive import is_backup

    path = Path(name).resolve()
    if path.exists() and not path.is_file():
        sys.exit(f"handrail: {name} is not a file. Give a file's name, such as handrail.backup.")
    if path.exists() and path.stat().st_size:
        with path.open("rb") as existing:
            if not is_backup(existing):
                sys.exit(f"handrail: {name} exists and is not a Handrail backup, so it was left alone.")
    return path


def run_restore(options: argparse.Namespace) -> None:
    _begin()
    from django.conf import settings

    from handrail import environment
    from handrail.backups.archive import Reader
    from handrail.backups.restoring import restore
    from handrail.stored_secrets import inventory

    try:
        with sys.stdin.buffer if options.file == "-" else Path(options.file).open("rb") as file:
            backup = Reader(file)
            with migration_lock():
                restore(backup, overwrite=options.overwrite)
                clear_old_copies()
    except OSError as error:
        sys.exit(f"handrail: cannot restore {options.file}: {error.strerror}.")
    except Refused as error:
        sys.exit(f"handrail: {options.file}: {error} Nothing was changed.")
    print(f"Restored {_summary(backup.counts)}, as of {backup.header.made_at}.")
    if environment.text("HANDRAIL_SECRET_KEY") not in ("", backup.header.secret_key):
        say(
            "HANDRAIL_SECRET_KEY is not the key that this backup was made with. Before you serve, unset it, "
            f"or set it to what is now in {settings.DATA_FOLDER / 'secret-key'}."
        )
    if unreadable := inventory.describe_unreadable():
        print(unreadable, "Everything else is restored.", sep="\n")


def _begin() -> None:
    import django

    django.setup()
    # Turn SIGTERM into an exception, so that temporary files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


def _summary(counts: dict[str, int]) -> str:
    from handoffs.text import listed

    totals = {noun: counts.get(model, 0) for noun, model in _COUNTED.items()}
    return listed([f"{total:,} {noun}{'s' * (total != 1)}" for noun, total in totals.items()])
