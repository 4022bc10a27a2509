"""`handrail config`"""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from handoffs.errors import Refused, Unreadable
from handrail.cli import remote
from handrail.cli.setup import Commands, choose_project, open_database, say
from handrail.config.layout import FILE_NAME

_PLAN = {"applied", "revision", "changes", "warnings", "to_enter"}
_ABOUT_THE_FILE = ("invalid_config", "invalid_yaml", "invalid_json", "duplicate_key", "bad_encoding", "empty")


def add_to(commands: Commands) -> None:
    actions = commands.add_parser("config", help="keep a project's settings in a file").add_subparsers(required=True)

    def add(name: str, summary: str, *, reads_file: bool = True) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=summary, description=summary)
        target = parser.add_mutually_exclusive_group()
        target.add_argument("--project", metavar="SLUG", help="needed if there are several")
        target.add_argument("--url", help="use this server, with the key in HANDRAIL_KEY")
        if reads_file:
            parser.add_argument("file", nargs="?", default=FILE_NAME, help="default: %(default)s; - is standard input")
            parser.add_argument("--json", action="store_true", help="print the answer of the API")
        return parser

    parser = add("export", "print the project's configuration, without secrets", reads_file=False)
    parser.add_argument("--output", type=Path, metavar="FILE", help="write it there, unless the export fails")
    parser.add_argument("--json", action="store_true", help="as JSON, which has no comments")
    parser.set_defaults(run=export)

    parser = add("diff", "show what applying a file would change; exit 0 nothing, 1 something, 2 cannot compare")
    parser.set_defaults(run=diff)

    parser = add("apply", "make the project match a file, all or nothing; exit 2 if it is refused")
    parser.add_argument("--dry-run", action="store_true", help="check everything, and change nothing")
    parser.add_argument("--expect", metavar="REVISION", help="refuse if the project has changed since `diff` gave this")
    parser.set_defaults(run=apply)

    parser = actions.add_parser("schema", help="print the file's JSON Schema, for editors")
    parser.add_argument("--output", type=Path, metavar="FILE", help="write it there")
    parser.set_defaults(run=schema)


def export(options: argparse.Namespace) -> None:
    with _reporting_errors(str(options.output or "standard output")):
        text = _exported_there(options) if options.url else _exported_here(options)
        _write(text, options.output)


def _exported_here(options: argparse.Namespace) -> str:
    open_database()
    from handrail.config.exporting import Export

    found = Export(choose_project(options.project).pk)
    return _as_json(found.as_json()) if options.json else found.as_yaml()


def _exported_there(options: argparse.Namespace) -> str:
    if options.json:
        return _as_json(remote.call_for_json(options.url, "GET", "/config", having={"policy"}))
    response = remote.call(options.url, "GET", "/config", params={"format": "yaml"})
    if "yaml" not in response.headers.get("Content-Type", ""):
        raise remote.not_handrail(options.url)
    return response.content.decode()


def diff(options: argparse.Namespace) -> None:
    with _reporting_errors(options.file):
        text = _read(options.file)
        if options.url:
            plan = remote.call_for_json(options.url, "POST", "/config/preview", data=text.encode(), having=_PLAN)
        else:
            open_database()
            from handoffs.actors import COMMAND_LINE
            from handrail.config.applying import preview_config

            plan = preview_config(choose_project(options.project), text, by=COMMAND_LINE)
    _print(plan, options)
    sys.exit(1 if plan["changes"] else 0)


def apply(options: argparse.Namespace) -> None:
    from handrail.config.addresses import addresses_for

    with _reporting_errors(options.file):
        if options.expect is not None and not options.expect.strip():  # as when a script's variable is not set
            raise Unreadable("empty_revision", "--expect is empty. Give it the revision that `diff` printed.")
        text, expected = _read(options.file), (options.expect or "").strip()
        addresses = addresses_for(text, os.environ)
        if options.url:
            body = json.dumps({"source": text, "addresses": addresses}, ensure_ascii=False).encode(errors="replace")
            query = {"dry_run": options.dry_run, "expected_revision": expected}
            plan = remote.call_for_json(
                options.url, "PUT", "/config", content_type="application/json", params=query, data=body, having=_PLAN
            )
        else:
            open_database()
            from handoffs.actors import COMMAND_LINE
            from handrail.config.applying import apply_config

            project = choose_project(options.project)
            plan = apply_config(
                project, text, by=COMMAND_LINE, addresses=addresses, expected=expected, dry_run=options.dry_run
            )
    _print(plan, options)


def schema(options: argparse.Namespace) -> None:
    from handrail.config.schema import json_schema

    with _reporting_errors(str(options.output or "standard output")):
        _write(_as_json(json_schema()), options.output)


def _write(text: str, path: Path | None) -> None:
    (path.write_bytes if path else sys.stdout.buffer.write)(text.encode())


def _as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _read(name: str) -> str:
    from handoffs.parsing.text import read_text
    from handoffs.parsing.values import MAX_BYTES

    with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise Unreadable("too_large", f"{name} is over the limit of 2 MB.")
    return read_text(raw)


@contextmanager
def _reporting_errors(file: str) -> Iterator[None]:
    """Exit with 2, since 1 must mean only that there is a difference."""
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    from handoffs.text import revealed

    try:
        yield
    except OSError as error:
        lines = [f"handrail: cannot use {error.filename or file}: {error.strerror}."]
    except (ImproperlyConfigured, OperationalError) as error:
        lines = [f"handrail: {error}"]
    except Refused as error:
        lines = [f"handrail: {f'{file}: ' * (error.code in _ABOUT_THE_FILE)}{error.message}"]
        if error.code == "invalid_config":
            lines = [_located(file, problem) for problem in error.details["problems"]]
            lines.append(f"handrail: {file} cannot be used, so nothing was changed.")
    else:
        return
    say(revealed("\n".join(lines)))
    sys.exit(2)


def _located(file: str, problem: dict[str, Any]) -> str:
    """Use the form that editors and CI logs turn into links."""
    line, message = problem["line"], problem["message"]
    return f"{file}:{line}: {message.removeprefix(f'Line {line}: ')}" if line else f"{file}: {message}"


def _print(plan: dict[str, Any], options: argparse.Namespace) -> None:
    from handoffs.text import revealed

    if options.json:
        print(json.dumps(plan, indent=2))
        return
    lines = []
    for change in plan["changes"]:
        lines += [change["summary"], *(f"    {line}" for line in change["diff"].splitlines())]
    notes = [f"Warning: {each['message']}" for each in plan["warnings"]]
    notes += [f"To enter: {each['message']}" for each in plan["to_enter"]]
    count, revision = f"{len(plan['changes'])} change{'s' * (len(plan['changes']) > 1)}", plan["revision"]
    if not plan["changes"]:
        ending = f"The project matches the file. It is at revision {revision}."
    elif plan["applied"]:
        ending = f"Made {count}. The project is now at revision {revision}."
    else:
        ending = f"Applying the file would make {count}. The project is at revision {revision}."
    print(revealed("\n\n".join("\n".join(part) for part in (lines, notes, [ending]) if part)))
