"""What a push would change on the remote, as a diff for each file."""

import json
import subprocess
from collections.abc import Iterator, Sequence

from handrail_client.records import Json

MOST_BYTES = 1_000_000
MOST_FILES = 200
MOST_NAMED = 1_000
# The user's settings must not change what the reviewer is shown.
_PLAIN = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/")
_GIT = ("git", "--no-replace-objects", "-c", "core.quotePath=false")


def artifacts_of(ranges: Sequence[tuple[str, str, str]]) -> list[Json]:
    """Each range is a ref, with the commit or tree before and the commit after. Files that do not fit are named."""
    artifacts: list[Json] = []
    left_out, room = [], MOST_BYTES
    for ref, old, new in ranges:
        for name, diff in _files(old, new):
            path = f"{ref}: {name}" if len(ranges) > 1 else name
            if (size := len(json.dumps(diff))) > room or len(artifacts) == MOST_FILES:
                left_out.append(path)
            else:
                artifacts.append({"path": path, "type": "diff", "content": diff})
                room -= size
    if not left_out:
        return artifacts
    named = "".join(f"Changed, but too much to show: {path}\n" for path in left_out[:MOST_NAMED])
    return [{"path": f"Files that are not shown ({len(left_out)})", "type": "diff", "content": named}, *artifacts]


def _files(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Each file's name and diff. A diff stops growing once it is too large to send."""
    name, diff = "", bytearray()
    command = [
        *_GIT,
        "diff",
        *_PLAIN,
        "--find-renames",
        "--submodule=short",
        "--ignore-submodules=none",
        old,
        new,
        "--",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as git:
        for line in git.stdout or ():
            if line.startswith(b"diff --git "):
                if diff:
                    yield name, _text(diff)
                name, diff = _name_in(_text(line).rstrip("\n")), bytearray()
            if len(diff) <= MOST_BYTES:
                diff += line
    if diff:
        yield name, _text(diff)


def _name_in(header: str) -> str:
    """The new name in `diff --git a/OLD b/NEW`. Git puts a name in quotes if it has control characters or quotes."""
    return header.rpartition(' "b/')[2][:-1] if header.endswith('"') else header.rpartition(" b/")[2]


def _text(data: bytes | bytearray) -> str:
    return data.decode(errors="replace").replace("\0", "\ufffd")
