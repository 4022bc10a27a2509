"""`handrail forget`"""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from handoffs.errors import Invalid
from handoffs.text import fold, revealed
from handrail.cli.setup import Commands, open_database, say

if TYPE_CHECKING:
    from handoffs.models import Project
    from handrail.audit.forgetting.state import Item, Mention, Remnant, Search

    Found = list[tuple[Project, Search, list[Item]]]


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("forget", help="find what mentions a person, export it, and erase it")
    parser.add_argument(
        "terms", nargs="*", metavar="TERM", help="a name, an address or a number; quote one with spaces"
    )
    parser.add_argument(
        "--from", dest="file", metavar="FILE", help="read terms from a file, one on each line; - is standard input"
    )
    parser.add_argument("--project", metavar="SLUG", help="only this one")
    parser.add_argument(
        "--keep", action="append", default=[], metavar="NAME", help="leave out an item, such as SUP-7; can be repeated"
    )
    parser.add_argument("--export", metavar="FILE", help="write the items to this new ZIP archive first")
    parser.add_argument("--reason", default="", help="for the audit log; it must not mention the person")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--dry-run", action="store_true", help="erase nothing")
    choice.add_argument("--yes", action="store_true", help="erase without asking")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> None:
    typed = [*options.terms, *_lines_of(options.file)]
    open_database()
    from handoffs.credentials import remove_credentials
    from handoffs.models import Project
    from handoffs.projects.management import get_project
    from handrail.audit.forgetting import erasing
    from handrail.audit.forgetting.state import counted

    erasing.check_reason(options.reason, typed)
    if options.export and Path(options.export).exists():
        sys.exit(f"handrail: {options.export} exists already. Choose another name for the export.")
    projects = [get_project(options.project)] if options.project else list(Project.objects.order_by("slug"))
    found = _without([_search(project, typed) for project in projects], options.keep)
    for project, search, chosen in found:
        _show(project, search, chosen)
    counts = counted(item.kind for _, _, chosen in found for item in chosen)
    if options.export:
        _export(Path(options.export), found)
        print(f"Exported {counts} to {options.export}.")
    has_items = any(chosen for _, _, chosen in found)
    if options.dry_run or (has_items and not options.yes and not _confirms(counts)):
        print("Nothing was erased.")
    else:
        # With nothing to erase this still scrubs, which finishes a run that was killed after its last item.
        _erase(found, reason=remove_credentials(options.reason)[0])


def _lines_of(name: str | None) -> list[str]:
    from handoffs.parsing.text import read_text

    if name is None:
        return []
    try:
        return read_text(sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()).splitlines()
    except OSError as error:
        sys.exit(f"handrail: cannot read {name}: {error.strerror}.")


@contextmanager
def _progress(doing: str, total: int | None) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(doing, total=total)
        yield lambda done: progress.update(bar, completed=done)


def _search(project: "Project", typed: list[str]) -> "tuple[Project, Search, list[Item]]":
    from handrail.audit.forgetting import finding

    search = finding.start(project, typed)
    finder = finding.Finder(project, search)
    with _progress(f"Searching {project.slug}", search.total) as report:
        while not search.is_finished:
            finder.step()
            report(search.done)
    return project, search, search.in_order


def _without(found: "Found", kept: list[str]) -> "Found":
    names = {fold(item.name) for _, _, items in found for item in items}
    if unknown := [name for name in kept if fold(name) not in names]:
        # A misspelt name must not lead to erasing the item that it was meant to keep.
        raise Invalid("unknown_item", f"--keep {_safe(unknown[0])} names nothing that was found. Nothing was erased.")
    left_out = set(map(fold, kept))
    return [
        (project, search, [item for item in items if fold(item.name) not in left_out])
        for project, search, items in found
    ]


def _show(project: "Project", search: "Search", chosen: "list[Item]") -> None:
    from handrail.audit.forgetting.state import counted

    print(f"{project.slug}: found {counted(item.kind for item in search.in_order)}.")
    chosen_ids = set(map(id, chosen))
    for item in search.in_order:
        is_chosen = id(item) in chosen_ids
        print(_safe(f"  {item.noun} {item.name}{'' if is_chosen else ' (kept)'}"))
        sent = ", ".join(f"{place} ({count})" for place, count in item.sent_to.items())
        lines = [*map(_quoted, item.mentions), f"Deliveries: {sent}" if sent else ""]
        if is_chosen:
            lines += [f"CANNOT BE ERASED. {item.obstacle}"] if item.obstacle else item.notes
        for line in filter(None, lines):
            print(_safe(f"    {line}"))
    _list("These mentions cannot be erased here:", search.remnants.values())
    if search.unread_files:
        print(f"  Other files whose content could not be searched in full, such as images: {search.unread_files:,}")


def _list(heading: str, remnants: "Iterable[Remnant]") -> None:
    for number, remnant in enumerate(remnants):
        if not number:
            print(f"  {heading}")
        more = f", and {remnant.count - 1:,} more like it" if remnant.count > 1 else ""
        print(_safe(f"    {remnant.what}{more}. {remnant.why}"))
        if remnant.mention:
            print(_safe(f"      {_quoted(remnant.mention)}"))


def _quoted(mention: "Mention") -> str:
    before, words, after = mention.excerpt
    return f"{mention.place}: {before}[[{words}]]{after}"


def _safe(line: str) -> str:
    """Keep stored text on its line, and its control characters away from the terminal."""
    return revealed(line.replace("\n", " ").replace("\r", " "))


def _export(path: Path, found: "Found") -> None:
    from handrail.audit.forgetting import exporting

    try:
        file = os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")
        try:
            with file:
                exporting.write(file, [each for each in found if each[1].items or each[1].remnants])
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        sys.exit(f"handrail: cannot write {path}: {error.strerror}. Nothing was erased.")


def _confirms(counts: str) -> bool:
    if not sys.stdin.isatty():
        say("To erase these without a terminal, add --yes.")
        return False
    say("To leave out a namesake, stop here, and run this again with --keep NAME.")
    try:
        return fold(input(f"Erase {counts} for good? Type erase to confirm: ")) == "erase"
    except EOFError:
        return False


def _erase(found: "Found", *, reason: str) -> None:
    from handoffs.actors import COMMAND_LINE
    from handrail.audit.forgetting import erasing
    from handrail.audit.forgetting.state import counted
    from handrail.audit.scrubbing import scrub

    is_complete = True
    for project, search, chosen in found:
        if not chosen:
            continue
        erasure = erasing.start(search, chosen, reason=reason)
        eraser = erasing.Eraser(project, erasure, by=COMMAND_LINE)
        with _progress(f"Erasing in {project.slug}", erasure.total) as report:
            while erasure.waiting:
                eraser.step()
                report(erasure.done)
        print(f"{project.slug}: erased {counted(erasure.erased)}.")
        _list("These were NOT erased:", erasure.refused)
        _list("These mentions stay:", erasure.remnants)
        is_complete &= not erasure.refused
    with _progress("Scrubbing the database", None):
        scrub()
    print("The database has been scrubbed. Backups, exports and messages that were sent are not changed.")
    if not is_complete:
        sys.exit(1)
