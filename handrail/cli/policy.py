"""`handrail policy test` and `handrail verdicts export`"""

import argparse
import json
import os
import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handoffs.errors import Refused
from handrail.cli import remote
from handrail.cli.setup import Commands, choose_project, open_database, say

if TYPE_CHECKING:
    from decisions.policy.rules import Policy

_PROJECT = "needed if there are several"
_SINCE = "only verdicts given from then on, such as 2026-03-01"


def add_to(commands: Commands) -> None:
    actions = commands.add_parser("policy", help="test a policy against people's verdicts").add_subparsers(
        required=True
    )
    summary = "list what people objected to that a policy would allow; exit 0 nothing, 1 something, 2 cannot test"
    parser = actions.add_parser("test", help=summary, description=summary)
    parser.add_argument("file", help="the policy, in YAML or JSON; - is standard input")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--project", metavar="SLUG", help=_PROJECT)
    source.add_argument("--verdicts", type=Path, metavar="FILE", help="test against an export, with no database")
    source.add_argument("--url", help="ask this server, with the key in HANDRAIL_KEY")
    parser.add_argument("--since", default="", metavar="TIME", help=_SINCE)
    parser.add_argument("--json", action="store_true", help="print {tested, items}")
    parser.set_defaults(run=run_test)

    actions = commands.add_parser("verdicts", help="export people's verdicts").add_subparsers(required=True)
    parser = actions.add_parser("export", help="print a project's verdicts as JSON Lines")
    parser.add_argument("--project", metavar="SLUG", help=_PROJECT)
    parser.add_argument("--since", default="", metavar="TIME", help=_SINCE)
    parser.set_defaults(run=run_export)


def run_test(options: argparse.Namespace) -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    from decisions.policy.parsing import read_policy
    from handoffs.parsing.text import decode
    from handoffs.text import revealed

    name = f"{options.file}: "  # of the file that an error is about
    try:
        source = decode(sys.stdin.buffer.read() if options.file == "-" else Path(options.file).read_bytes())
        policy, name = read_policy(source), ""
        since = _moment(options.since)
        if options.verdicts:
            name = f"{options.verdicts}: "
            result = _against_file(policy, options.verdicts, since)
        else:
            result = _through_api(source, options.url, since) if options.url else _here(source, options.project, since)
    except (Refused, ImproperlyConfigured, OperationalError, OSError) as error:
        # Exit code 1 must mean only that the policy failed.
        say(
            revealed(f"handrail: {name}{f'Cannot read it: {error.strerror}.' if isinstance(error, OSError) else error}")
        )
        sys.exit(2)
    print(json.dumps(result, indent=2) if options.json else _report(result))
    sys.exit(1 if result["items"] else 0)


def _against_file(policy: "Policy", path: Path, since: datetime | None) -> dict[str, Any]:
    from decisions.verdict_history.records import replay_file

    return replay_file(policy, path, since=since).as_json()


def _here(source: str, slug: str | None, since: datetime | None) -> dict[str, Any]:
    open_database()
    from decisions.policy.saving import read_draft
    from decisions.verdict_history.replaying import replay

    project = choose_project(slug)
    return replay(project, read_draft(project, source), since=since).as_json()


def _through_api(source: str, url: str, since: datetime | None) -> dict[str, Any]:
    params = {"since": since.isoformat()} if since else None
    answer = remote.call_for_json(
        url, "POST", "/policy/test", params=params, data=source.encode(), having={"tested", "items"}
    )
    return {"tested": answer["tested"], "items": answer["items"]}


def _report(result: dict[str, Any]) -> str:
    from handoffs.text import revealed, shorten

    lines, tested = [], result["tested"]
    for item in result["items"]:
        reason = f": {shorten(item['reason'], 200)}" if item["reason"] else "."
        lines += [
            f"{item['task_ref']}: {shorten(item['title'], 200)} (handoff {item['handoff']})",
            f"  {item['objection'].capitalize()} by {item['by']['name']} on {item['at'][:10]}{reason}",
            f"  It would be allowed, because {shorten(item['why'], 200)}.",
        ]
    count = f"{len(result['items']) or 'none'} of the {tested} request{'s' * (tested > 1)}"
    lines.append(
        f"The policy would allow {count} that people objected to."
        if tested
        else "Nothing to test against: people have objected to no request."
    )
    return revealed("\n".join(lines))


def run_export(options: argparse.Namespace) -> None:
    open_database()
    from decisions.verdict_history.reading import export

    try:
        sys.stdout.buffer.writelines(export(choose_project(options.project), since=_moment(options.since)))
        sys.stdout.flush()
    except BrokenPipeError:  # as in `handrail verdicts export | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _moment(text: str) -> datetime | None:
    from handoffs.parsing.scalars import moment

    return datetime.fromisoformat(found) if (found := moment(text, "--since")) else None
