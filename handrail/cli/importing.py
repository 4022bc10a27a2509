"""`handrail import`"""

import argparse
import pickle
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from handoffs.errors import Unreadable
from handrail.cli.setup import Commands, open_database

if TYPE_CHECKING:
    from handoffs.document import Document
    from handoffs.models import Project


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("import", help="record observed handoffs from a file")
    parser.add_argument("file", help="JSON Lines, a JSON array or OTLP JSON; - is standard input")
    parser.add_argument("--project", required=True, metavar="SLUG")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    # Work on a copy, which can be read twice even if the source is a pipe or a log that is still growing.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "handoffs"
        try:
            source = sys.stdin.buffer if options.file == "-" else Path(options.file).open("rb")  # noqa: SIM115
            with source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
        except OSError as error:
            sys.exit(f"handrail: cannot read {options.file}: {error.strerror}.")
        _import(copy, options.file, options.project)


def _import(path: Path, name: str, slug: str) -> None:
    open_database()
    from rich.console import Console
    from rich.progress import Progress

    from decisions.intake.importing import import_handoffs
    from handoffs.actors import COMMAND_LINE
    from handoffs.parsing.files import holds_traces, read_documents
    from handoffs.projects.management import get_project

    project = get_project(slug)
    try:
        if holds_traces(path):
            _import_traces(path, project)
            return
        total, documents = _read_whole(read_documents(path), path.with_name("documents"))
    except Unreadable as error:
        sys.exit(f"handrail: {name}: {error.message} Nothing was imported.")
    except OSError as error:
        sys.exit(f"handrail: cannot use {path.parent}: {error.strerror}. Make room, or set TMPDIR to another folder.")
    added, console = 0, Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Importing", total=total)
        for read, new in import_handoffs(project, documents, by=COMMAND_LINE):
            added += new
            progress.advance(bar, read)
    print(f"Recorded {added:,} of {total:,} handoffs in {project.slug}; {total - added:,} were already there.")


def _read_whole(documents: Iterable["Document"], kept: Path) -> tuple[int, Iterator["Document"]]:
    """Parse every document before any is recorded, and return their count and an iterator over them.

    They are pickled to the file `kept`, which keeps memory use flat without parsing them twice.
    """
    total = 0
    with kept.open("wb") as file:
        for document in documents:
            pickle.dump(document, file)
            total += 1

    def again() -> Iterator["Document"]:
        with kept.open("rb") as file:
            yield from (pickle.load(file) for _ in range(total))

    return total, again()


def _import_traces(path: Path, project: "Project") -> None:
    from rich.console import Console
    from rich.progress import Progress

    from handrail.traces.importing import count_spans, import_spans

    total, console = count_spans(path), Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Importing", total=total)
        added = import_spans(project, path, on_progress=lambda spans: progress.advance(bar, spans))
    print(f"Recorded {added:,} new handoffs in {project.slug}, from {total:,} spans.")
