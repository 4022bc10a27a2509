"""The `HANDRAIL_*` variables and the data folder."""

import hashlib
import ipaddress
import os
import secrets
import socket
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from platformdirs import user_data_path

from handoffs.errors import Refused
from handoffs.keyring import Keyring, derived_from, parse_keys, read_keys

# Not a setting: `serve` leaves its own address here, for the processes that it starts.
LISTENING_AT = "_LISTENING_AT"

CONNECTION_NAME, ENCRYPTION_NAME = "handrail key=", " encryption="
# A database that vanishes without closing its connections, as in a failover, is noticed within half a minute.
_TIMEOUTS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 25_000}


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def whole_number(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def networks(name: str) -> list[str]:
    try:
        return [str(ipaddress.ip_network(each, strict=False)) for each in text(name).replace(",", " ").split()]
    except ValueError:
        message = f"{name} must list addresses or networks, such as 10.0.0.5, 10.1.0.0/16, not {text(name)!r}."
        raise ImproperlyConfigured(message) from None


def public_url() -> str:
    url = text("HANDRAIL_URL").rstrip("/")
    parts = urlsplit(url)
    if url and (parts.scheme not in ("http", "https") or not parts.hostname or parts.path or parts.query):
        raise ImproperlyConfigured(f"HANDRAIL_URL must look like https://handrail.example.com, not {url!r}.")
    return url


def data_folder() -> Path:
    folder = Path(text("HANDRAIL_DATA") or user_data_path("handrail", appauthor=False)).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot use {folder} as the data folder: {error.strerror}.") from None
    if not os.access(folder, os.W_OK):
        raise ImproperlyConfigured(f"Cannot write to the data folder {folder}.")
    return folder


def secret_key(folder: Path) -> str:
    if given := text("HANDRAIL_SECRET_KEY"):
        return given
    path = folder / "secret-key"
    if not path.exists():
        # The file is written whole and then linked, so that two processes starting together get the same key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text().strip()


def old_secret_keys(folder: Path) -> list[str]:
    """Return the secret keys that only decrypt. The data folder's is one of them when the environment gives another."""
    keys = [text("HANDRAIL_OLD_SECRET_KEY")]
    if text("HANDRAIL_SECRET_KEY"):
        with suppress(OSError, UnicodeDecodeError):
            keys.append((folder / "secret-key").read_text().strip())
    return [key for key in keys if key]


def keyring(folder: Path) -> Keyring:
    named = text("HANDRAIL_ENCRYPTION_KEY_FILE")
    file = Path(named).expanduser().absolute() if named else folder / "encryption-key"
    try:
        given, decrypting = (
            parse_keys(text(name), name) for name in ("HANDRAIL_ENCRYPTION_KEY", "HANDRAIL_DECRYPTION_KEYS")
        )
        # A named file must exist. If it is a mount that failed, a new key in its place would be lost at the next start.
        if named or file.exists():
            read_keys(file)
    except Refused as error:
        raise ImproperlyConfigured(error.message) from None
    decrypting += tuple(derived_from(key, "an old secret key") for key in old_secret_keys(folder))
    return Keyring(
        file=file,
        derived=derived_from(secret_key(folder), "the secret key"),
        makes_file=not (named or text("HANDRAIL_DATABASE_URL")),
        given=given,
        decrypting=decrypting,
    )


def key_file_id(ring: Keyring) -> str:
    """Return a name that two processes share only if a new first key in the key file is the one that both then use."""
    place = f"{socket.gethostname()} {ring.file.resolve()} {[key.id for key in ring.given]}"
    return hashlib.sha256(place.encode(errors="replace")).hexdigest()[:8]


def connection_name(key: str) -> str:
    """Return the name that PostgreSQL shows for this process. It tells others whether they have the same secret key."""
    return CONNECTION_NAME + hashlib.sha256(f"connection name {key}".encode(errors="replace")).hexdigest()[:6]


def database(folder: Path) -> dict[str, Any]:
    if url := text("HANDRAIL_DATABASE_URL"):
        import dj_database_url

        if urlsplit(url).scheme not in ("postgres", "postgresql"):
            raise ImproperlyConfigured("HANDRAIL_DATABASE_URL must begin with postgresql://. Unset it for SQLite.")
        try:
            config = dict[str, Any](dj_database_url.parse(url, conn_max_age=None, conn_health_checks=True))
        except ValueError:
            raise ImproperlyConfigured("HANDRAIL_DATABASE_URL is not a valid URL. Percent-encode it.") from None
        ring = keyring(folder)
        name = f"{connection_name(secret_key(folder))}{ENCRYPTION_NAME}{ring.current().id}@{key_file_id(ring)}"
        config["OPTIONS"] = {**_TIMEOUTS, "application_name": name, **config.get("OPTIONS", {})}
        return config
    return {
        "ENGINE": "handrail.sqlite",
        "NAME": folder / "handrail.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 5, "init_command": "PRAGMA synchronous=FULL"},
    }
