"""Finds the keys that encrypt stored secrets. They come from the environment or a file, and never from the database."""

import hashlib
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from handoffs.errors import Refused, Unreadable
from handoffs.parsing.text import read_text

SHORTEST = 32
ID_LENGTH = 8
_LARGEST_FILE = 1_000_000
_FILE_HEADING = "# Handrail's encryption keys. The first encrypts, and the others only decrypt. Keep a copy.\n"


@dataclass(frozen=True)
class Key:
    text: str = field(repr=False)
    source: str = field(default="", compare=False)  # a variable's name or a file's path, for messages
    is_derived: bool = field(default=False, compare=False)  # from the secret key

    @property
    def id(self) -> str:
        """A name for the key that is safe to show. Each encrypted value starts with it."""
        return self.digest("key id").hex()[:ID_LENGTH]

    def digest(self, purpose: str) -> bytes:
        return hmac.digest(self.text.encode(), purpose.encode(), hashlib.sha256)


@dataclass(frozen=True)
class Keyring:
    """The keys of one process. The file is read again when it changes, so a running process learns a new key."""

    file: Path
    derived: Key  # encrypts only if there is no other key and `makes_file` is false
    makes_file: bool  # false where other machines may share the database, since each would make a different key
    given: tuple[Key, ...] = ()  # from the environment; these come before the file's
    decrypting: tuple[Key, ...] = ()  # never used to encrypt

    def current(self) -> Key:
        """Return the key that encrypts. If there is none yet, make the key file."""
        if own := self.given or self.in_file():
            return own[0]
        if not self.makes_file:
            return self.derived
        # The file is written whole and then linked, so that two processes starting together get the same key.
        with tempfile.NamedTemporaryFile(dir=self.file.parent) as draft, suppress(FileExistsError):
            draft.write(file_content([new_key()]))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, self.file)
        sync_folder(self.file.parent)
        return self.in_file()[0]

    def by_id(self) -> dict[str, Key]:
        found: dict[str, Key] = {}
        for key in (*self.given, *self.in_file(), *self.decrypting, self.derived):
            found.setdefault(key.id, key)
        return found

    def in_file(self) -> tuple[Key, ...]:
        try:
            state = self.file.stat()
        except FileNotFoundError:
            return ()
        except OSError as error:
            raise _cannot_read(self.file, error) from None
        return _read_version(self.file, (state.st_ino, state.st_mtime_ns, state.st_ctime_ns, state.st_size))


def new_key() -> Key:
    return Key(secrets.token_hex(32))


def derived_from(secret_key: str, source: str) -> Key:
    text = hmac.digest(secret_key.encode(errors="replace"), b"stored secrets", hashlib.sha256).hex()
    return Key(text, source, is_derived=True)


def parse_keys(text: str, source: str) -> tuple[Key, ...]:
    """Read keys that are separated by lines, spaces or commas. An error never quotes one."""
    lines = (line for line in text.splitlines() if not line.lstrip().startswith("#"))
    words = [word.strip("\"'") for line in lines for word in line.replace(",", " ").split()]
    for number, word in enumerate(words, 1):
        if len(word) < SHORTEST or not (word.isascii() and word.isprintable()) or "=" in word.rstrip("="):
            raise Unreadable(
                "bad_encryption_key",
                f"Key {number} in {source} is not an encryption key. A key stands alone, and has {SHORTEST} or more "
                "ASCII characters, as `openssl rand -hex 32` makes.",
            )
    return tuple(Key(word, source) for word in dict.fromkeys(words))


def read_keys(path: Path) -> tuple[Key, ...]:
    try:
        with path.open("rb") as file:
            text = read_text(file.read(_LARGEST_FILE))
    except OSError as error:
        raise _cannot_read(path, error) from None
    except Refused:
        raise Unreadable("bad_encryption_key", f"{path} is not a key file, because it is not text.") from None
    if keys := parse_keys(text, str(path)):
        return keys
    raise Unreadable("bad_encryption_key", f"The key file {path} holds no key. Put your copy of it back.")


def file_content(keys: list[Key]) -> bytes:
    return (_FILE_HEADING + "".join(f"# {key.id}\n{key.text}\n" for key in keys)).encode()


def sync_folder(folder: Path) -> None:
    """Make a new or renamed file in this folder survive a power cut."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


@lru_cache(4)
def _read_version(path: Path, version: tuple[int, ...]) -> tuple[Key, ...]:
    return read_keys(path)


def _cannot_read(path: Path, error: OSError) -> Unreadable:
    return Unreadable("bad_encryption_key", f"Cannot read the key file {path}: {error.strerror}.")
