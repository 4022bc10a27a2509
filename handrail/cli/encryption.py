"""`handrail encryption`"""

import argparse
import sys
from pathlib import Path

from handrail.cli.setup import Commands, open_database, say


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("encryption", help="check and rotate the key that encrypts stored secrets")
    actions = parser.add_subparsers(required=True)
    actions.add_parser("status", help="list the keys; exit 1 if a secret cannot be read").set_defaults(run=status)
    rotating = actions.add_parser("rotate", help="make a new key, and encrypt every secret again")
    rotating.add_argument("--keep-key", action="store_true", help="make no key: use the one that encrypts now")
    rotating.set_defaults(run=rotate)
    adding = actions.add_parser("add-key", help="add the keys in a file, such as those of a restored backup")
    adding.add_argument("file")
    adding.set_defaults(run=add_key)
    dropping = actions.add_parser("drop-old-keys", help="move the keys that nothing needs out of the key file")
    dropping.add_argument("file", help="a new file for them, since older backups still need them")
    dropping.set_defaults(run=drop_old_keys)


def status(_: argparse.Namespace) -> None:
    open_database()
    from handoffs.encryption import keyring
    from handrail.stored_secrets import inventory

    current, counts = keyring().current(), inventory.counts_by_key()
    for key_id, key in (known := keyring().by_id()).items():
        if key == current or counts[key_id] or not key.is_derived:
            use = "encrypts" if key == current else "decrypts"
            print(key_id, use, _count(counts[key_id], "value"), f"from {key.source}", sep="\t")
    for key_id in sorted(counts.keys() - known.keys() - {inventory.IN_THE_CLEAR}):
        print(key_id, "missing", _count(counts[key_id], "value"), sep="\t")
    if plain := counts[inventory.IN_THE_CLEAR]:
        say(f"Not encrypted: {_count(plain, 'value')}. Run `handrail encryption rotate --keep-key`.")
    _exit_if_unreadable()


def rotate(options: argparse.Namespace) -> None:
    open_database()
    from rich.console import Console
    from rich.progress import Progress

    from handoffs.actors import COMMAND_LINE
    from handoffs.encryption import keyring
    from handoffs.text import revealed
    from handrail.stored_secrets import inventory, rotation

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        bar = progress.add_task("Encrypting", total=inventory.counts_by_key().total())
        done = rotation.rotate(keep_key=options.keep_key, by=COMMAND_LINE, on_step=lambda n: progress.advance(bar, n))
    print(f"Encrypted {_count(done.rewritten, 'value')} again, under the key {done.key.id} from {done.key.source}.")
    if done.second_factors:
        print(f"Encrypted {_count(done.second_factors, 'second factor')} again, under the present secret key.")
    if done.is_new:
        say(f"The key is new, so copy {keyring().file} to a safe place again. Older backups need the older keys in it.")
    elif done.rewritten:
        say("Older backups still need the older keys.")
    elif keyring().given and not (options.keep_key or done.second_factors):
        say("No key was made, because HANDRAIL_ENCRYPTION_KEY gives it. To rotate, put a new key there first.")
    for owner in done.damaged:
        say(f"{revealed(owner)} has a damaged secret, which was left as it is. Enter it again.")
    _exit_if_unreadable()
    if done.damaged:
        sys.exit(1)


def add_key(options: argparse.Namespace) -> None:
    open_database()
    from handoffs.encryption import keyring
    from handoffs.keyring import read_keys
    from handrail.stored_secrets import key_file

    added = key_file.add(read_keys(Path(options.file)))
    print(f"Added {_count(len(added), 'key')} to {keyring().file}.")
    _exit_if_unreadable()
    print("Every stored secret can be read.")


def drop_old_keys(options: argparse.Namespace) -> None:
    open_database()
    from handoffs.encryption import keyring
    from handrail.stored_secrets import key_file

    if dropped := key_file.drop_unused(Path(options.file)):
        print(f"Moved {_count(len(dropped), 'key')} to {options.file}: {', '.join(key.id for key in dropped)}.")
        say("Keep that file for as long as you keep backups from before the last rotation.")
    if needed := keyring().in_file()[1:]:
        names = ", ".join(key.id for key in needed)
        sys.exit(f"handrail: stored values still need {names}. Run `handrail encryption rotate --keep-key` first.")
    if not dropped:
        print(f"{keyring().file} holds no old key.")


def _exit_if_unreadable() -> None:
    from handrail.stored_secrets import inventory

    if found := inventory.describe_unreadable():
        sys.exit(found)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
