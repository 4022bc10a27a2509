"""`handrail check`: checks a handoff offline, with no server, database or data folder."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from handoffs.errors import Refused, Unreadable
from handrail.cli.setup import Commands, say

if TYPE_CHECKING:
    from handoffs.checks.screening import Screened
    from handoffs.contracts.spec import Contract


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("check", help="check a handoff offline; exit 0 complete, 1 incomplete, 2 unreadable")
    parser.add_argument("file", help="JSON, YAML or a Markdown note; - is standard input")
    parser.add_argument("--contract", action="append", default=[], metavar="FILE", help="can be given several times")
    parser.add_argument("--json", action="store_true", help="print {document, problems, not_performed}")
    parser.add_argument("--no-needs-evidence", action="store_true", help="as in a project that needs none")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    from handoffs.checks.completeness import Facts, check
    from handoffs.checks.screening import screen
    from handoffs.contracts.parsing import read_contract
    from handoffs.parsing.documents import read_document
    from handoffs.parsing.keys import kept_as_text
    from handoffs.parsing.text import decode
    from handoffs.text import revealed

    name, contracts = options.file, []
    try:
        screened = screen(read_document(_bytes_of(name), filename=name))
        for name in options.contract:
            contracts.append(read_contract(decode(_bytes_of(name)), default_name="contract"))
    except Refused as error:
        say(f"handrail: {name}: {error.message}")
        if options.json:
            problem = {"code": error.code, "field": error.details.get("field", ""), "message": error.message}
            print(json.dumps({"document": None, "problems": [problem]}))
        sys.exit(2)

    applying = [contract for contract in contracts if _may_apply(contract, screened)]
    problems = check(screened, Facts(needs_evidence=not options.no_needs_evidence), applying)
    problems = [] if screened.document.observed else problems
    skipped = list(_not_performed(screened, contracts, applying))
    unread = kept_as_text(screened.document)
    if options.json:
        found = [problem.as_json() for problem in problems]
        answer = {"document": screened.document.as_json(), "problems": found, "not_performed": skipped}
        print(json.dumps(answer | ({"kept_as_text": unread} if unread else {}), indent=2))
    else:
        print(f"{options.file}: {'incomplete' if problems else 'complete, as far as can be checked offline'}")
        lines = [f"  {problem.field}: {problem.message}" for problem in problems]
        lines += [
            f"  warning: {found.place} holds {found.kind}, which the server would remove" for found in screened.removed
        ]
        lines += [f"  kept only as text: {revealed(section)}" for section in unread]
        print(*lines, "Not performed:", *(f"  {line}" for line in skipped), sep="\n")
    sys.exit(1 if problems else 0)


def _bytes_of(name: str) -> bytes:
    from handoffs.parsing.values import MAX_BYTES

    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Unreadable("cannot_open", f"Cannot read it: {error.strerror}.") from None
    if len(raw) > MAX_BYTES:
        raise Unreadable("too_large", "It is over the limit of 2 MB.")
    return raw


def _may_apply(contract: "Contract", screened: "Screened") -> bool:
    """Return whether the contract could apply. A sender or receiver that the file leaves out could be any agent."""
    document, route = screened.document, contract.applies_to
    unnamed: dict[str, list[str]] = {
        side: [] for side, name in (("senders", document.sender), ("receivers", document.receiver)) if not name
    }
    return route.model_copy(update=unnamed).covers(document)


def _not_performed(screened: "Screened", contracts: list["Contract"], applying: list["Contract"]) -> Iterator[str]:
    from handoffs.contracts.validate import obligations_of

    document = screened.document
    if document.observed:
        yield "Every check: an observed handoff is always recorded."
        return
    for contract in contracts:
        if contract not in applying:
            yield f"The contract {contract.name}: it is for {contract.applies_to}, which this is not."
    if document.checksum and screened.checksum == "not_checked":
        yield "The checksum: it is not `sha256:` and a digest that can be compared."
    if cites := obligations_of(document, applying).cites:
        yield f"Needs the server: whether {', '.join(cites)} is approved, in force and in scope."
    if document.phase and document.kind != "note":
        yield f"Needs the server: whether the phase {document.phase} is open."
    if document.kind == "return":
        yield "Needs the server: whether there is an open delegation for it to close."
    elif document.previous:
        yield "Needs the server: whether `previous` is the latest approved transfer."
    yield "Needs the server: the project's own contracts and policy, ownership, loops and the flags that compare."
