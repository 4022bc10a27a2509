"""Comparing a rule such as `Bash(git push *)` with the commands in a script."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from handrail_client.command.shell.options import PLAIN, operands_of
from handrail_client.command.shell.reading import Reading
from handrail_client.command.shell.words import GLOB, MARKERS, Words, could_match, is_known, program_name
from handrail_client.command.shell.wrappers import GIT_OPTIONS


def matches_script(specifier: str, reading: Reading) -> bool:
    globs = _globs(specifier)
    texts = {" ".join(text.split()) for text in reading.texts}
    texts.update(text for command in reading.commands for text in _spellings(command.words, specifier))
    texts.update(text for command in reading.commands for text in _tails(command.words, specifier))
    # Release 0.1.0 took `?` and `[…]` for wildcards too.
    return any(could_match(glob, text) or fnmatchcase(text, glob) for glob in globs for text in texts)


def mentions_program(specifier: str, script: str) -> bool:
    """For PowerShell, which is not parsed: whether the rule's first word is anywhere in the script."""
    first = re.search(r"[^\s*:]+", specifier)
    return not first or program_name(first[0]) in script.lower()


def _globs(specifier: str) -> set[str]:
    glob = re.sub(r":\*$", " *", " ".join(specifier.split()))
    program, space, rest = glob.partition(" ")
    globs = {glob, re.sub("['\"]", "", glob)}
    if (name := program_name(program)).strip("*") and "=" not in program:
        globs.add(name + space + rest)
    # `ls *` matches a bare `ls` too.
    return globs | {each.removesuffix(" *") for each in globs if each.count("*") == 1}


def _tails(words: Words, specifier: str) -> Iterator[str]:
    """A rule's program and subcommand among another program's arguments suggest a wrapper, as in `retry git push`."""
    start = tuple(re.split(r"[\s:*]+", specifier)[:2])
    if len(start) == 2 and all(start) and program_name(words[0]) not in (*PLAIN, "git", "man"):
        yield from (" ".join(words[index:]) for index in range(len(words)) if words[index : index + 2] == start)


def _spellings(words: Words, specifier: str) -> Iterator[str]:
    name, arguments = program_name(words[0]), words[1:]
    if specifier.startswith("*"):
        # Otherwise a rule such as `*deploy*` would hold every `echo $x` and `pytest *.py`.
        arguments = tuple(re.sub(MARKERS if name in PLAIN else GLOB, "?", word) for word in arguments)
    # Options can come before a subcommand, as in `git -C app push`.
    subcommands = [] if name in PLAIN else operands_of(arguments, GIT_OPTIONS if name == "git" else None)
    for rest in (arguments, *filter(None, subcommands)):
        for program in {name, words[0] if is_known(words[0]) else name}:
            yield " ".join((program, *rest))
            # An unknown word can also turn out to be no word at all.
            yield " ".join((program, *(word for word in rest if re.sub(MARKERS, "", word))))
