"""`handrail import`"""

import argparse
import pickle
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from handoffs.errors import Unreadable
from handrail.cli.setup import Commands, open_database

if TYPE_CHECKING:
    from handoffs.document import Document
    from handoffs.models import Project

_CHUNK = 25  # documents that are pickled together, which stores the names of their fields once


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("import", help="record observed handoffs from a file, or notes from a folder")
    parser.add_argument(
        "file",
        help="JSON Lines, a JSON array, OTLP JSON, YAML, a Markdown note or a folder of notes; - is standard input",
    )
    parser.add_argument("--project", required=True, metavar="SLUG")
    parser.add_argument("--task", default="", metavar="REF", help="the task for handoffs that name none")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    # Work on a copy, which can be read twice even if the source is a pipe or a log that is still growing.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "handoffs"
        if options.file != "-" and Path(options.file).is_dir():
            _import(Path(options.file), options, scratch=Path(folder))
            return
        try:
            source = sys.stdin.buffer if options.file == "-" else Path(options.file).open("rb")  # noqa: SIM115
            with source, copy.open("wb") as target:
                shutil.copyfileobj(source, target)
        except OSError as error:
            sys.exit(f"handrail: cannot read {options.file}: {error.strerror}.")
        _import(copy, options, scratch=Path(folder))


def _import(path: Path, options: argparse.Namespace, *, scratch: Path) -> None:
    open_database()
    from django.db import connection

    from decisions.intake.importing import import_handoffs
    from handoffs.actors import COMMAND_LINE
    from handoffs.parsing.files import holds_traces, read_documents
    from handoffs.parsing.note_files import is_one_document, read_folder, read_one
    from handoffs.projects.management import get_project

    project, name = get_project(options.project), options.file
    remarks: list[str] = []
    try:
        if path.is_dir():
            found = _noting_unread(read_folder(path), remarks)
        elif is_one_document(path, name):
            found = _noting_unread([(name, read_one(path, name))], remarks)
        elif holds_traces(path):
            if options.task:
                sys.exit("handrail: --task does not apply to traces, whose spans say which task they belong to.")
            _import_traces(path, project)
            return
        else:
            found = read_documents(path)
        total, documents = _read_whole(_on_task(found, options.task), scratch / "documents")
    except Unreadable as error:
        sys.exit(f"handrail: {name}: {error.message} Nothing was imported.")
    except OSError as error:
        sys.exit(f"handrail: cannot use {scratch}: {error.strerror}. Make room, or set TMPDIR to another folder.")
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA cache_size=-8000")  # 8 MB, which holds the pages that one batch changes
    added = 0
    with _progress(total) as advance:
        for read, new in import_handoffs(project, documents, by=COMMAND_LINE):
            added += new
            advance(read)
    for remark in remarks:
        print(remark)
    print(f"Recorded {added:,} of {total:,} handoffs in {project.slug}; {total - added:,} were already there.")


def _noting_unread(files: Iterable[tuple[str, "Document | None"]], remarks: list[str]) -> Iterator["Document"]:
    """Yield each file's document, and add to `remarks` what its reader should know was not read."""
    from handoffs.checks.screening import screen
    from handoffs.parsing.keys import kept_as_text
    from handoffs.text import revealed

    for name, document in files:
        if document is None:
            remarks.append(revealed(f"{name}: skipped, because it is empty."))
            continue
        # A heading can hold a secret, like any other text.
        if sections := kept_as_text(screen(document).document):
            remarks.append(revealed(f"{name}: kept only as text: {'; '.join(sections)}"))
        yield document


def _on_task(documents: Iterable["Document"], task: str) -> Iterator["Document"]:
    from handoffs.parsing.scalars import task_ref

    ref = task_ref(task, "--task")
    for document in documents:
        yield document.model_copy(update={"task_ref": ref}) if ref and not document.task_ref else document


def _read_whole(documents: Iterable["Document"], kept: Path) -> tuple[int, Iterator["Document"]]:
    """Parse every document before any is recorded, and return their count and an iterator over them.

    They are pickled to the file `kept`, which keeps memory use flat without parsing them twice.
    """
    total, unread = 0, iter(documents)
    with kept.open("wb") as file:
        while chunk := list(islice(unread, _CHUNK)):
            pickle.dump(chunk, file)
            total += len(chunk)

    def again() -> Iterator["Document"]:
        with kept.open("rb") as file:
            for _ in range(0, total, _CHUNK):
                yield from pickle.load(file)

    return total, again()


def _import_traces(path: Path, project: "Project") -> None:
    from handrail.traces.importing import count_spans, import_spans

    total = count_spans(path)
    with _progress(total) as advance:
        added = import_spans(project, path, on_progress=advance)
    print(f"Recorded {added:,} new handoffs in {project.slug}, from {total:,} spans.")


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], None]]:
    """Show a progress bar on a terminal, and yield the function that advances it."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as progress:
        yield partial(progress.advance, progress.add_task("Importing", total=total))
