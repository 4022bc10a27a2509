"""`python -m tests.released.freeze VERSION`: keep what this release stores and offers, for later ones to be held to."""

import gzip
import json
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from tests.released import PASSWORD, RELEASES, opened
from tests.released.python_names import offered_names
from tests.support.servers import HANDRAIL, Server, clean_environment


def freeze(folder):
    folder.mkdir()  # a release is frozen once
    with tempfile.TemporaryDirectory() as data:
        env = clean_environment(HANDRAIL_DATA=data)

        def handrail(*arguments, **options):
            return subprocess.check_output([*HANDRAIL, *arguments], env=env, text=True, **options).strip()

        with Server(env, "--demo") as server:
            key = server.printed(r"HANDRAIL_KEY=(\S+)")
        handrail("user", "add", "admin", "--project", "demo", "--role", "admin", "--password-stdin", input=PASSWORD)
        personal_key = handrail("key", "add", "--project", "demo", "--person", "admin")
        handrail("backup", str(folder / "handrail.backup"))
        with closing(sqlite3.connect(Path(data) / "handrail.sqlite3")) as database:
            database.execute("VACUUM")
        with tarfile.open(folder / "data.tar.xz", "w:xz") as archive:
            for path in sorted(Path(data).iterdir()):
                if path.suffix != ".lock":
                    archive.add(path, path.name)
        given = {"key": key, "personal_key": personal_key, "at": datetime.now(UTC).isoformat()}
        found = opened(env, given)
    (folder / "given.json").write_text(json.dumps(given, indent=1) + "\n")
    (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(found["answers"]).encode()))
    for name, offered in found["offered"].items():
        (folder / f"{name}.json").write_text(json.dumps(offered, indent=1, ensure_ascii=False) + "\n")
    (RELEASES / f"python-{folder.name}.txt").write_text("".join(f"{name}\n" for name in offered_names()))


if __name__ == "__main__":
    freeze(RELEASES / sys.argv[1])
