"""Walking a script to find every command in it, at any depth."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from tree_sitter import Node

from handrail_client.command.shell.expanding import heredoc_text, value_of, words_of
from handrail_client.command.shell.parsing import is_quoted_heredoc, parse, substitutions_in, text_of
from handrail_client.command.shell.words import GLOB, UNKNOWN, Unreadable, Words, is_known, program_name
from handrail_client.command.shell.wrappers import DETACHING, StandardInput, commands_run_by

MOST_STEPS = 50_000
MOST_ROUNDS = 20
_COMMANDS = ("command", "declaration_command", "unset_command")
# Where an assignment holds for what follows it. Anywhere else, it may not have been made.
_SEQUENCES = ("program", "compound_statement", "subshell", "do_group", "list", "declaration_command")
Variables = dict[str, str]


@dataclass(frozen=True)
class Command:
    words: Words
    input: str | None = None  # a here-document or here-string


@dataclass
class Reading:
    commands: list[Command] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)  # each command, pipeline and list, as it was written
    read: list[str] = field(default_factory=list)  # the targets of redirections
    written: list[str] = field(default_factory=list)
    detaches: bool = False  # something may still be running when the script has ended
    doubt: str = ""  # why this reading is incomplete


def read_script(script: str) -> Reading:
    reader = _Reader(script)
    inherited = {"HOME": Path.home().as_posix(), "PWD": "."}
    try:
        reader.script(script, {name: value for name, value in inherited.items() if not reader.assignments[name]})
    except Unreadable as error:
        reader.found.doubt = str(error)
    except RecursionError:
        reader.found.doubt = "it is nested too deeply"
    return reader.found


class _Reader:
    def __init__(self, source: str) -> None:
        self.found, self.steps = Reading(texts=[source]), 0
        # Any mention other than `$name` counts as an assignment, since `read`, `printf -v` and others assign too.
        self.assignments = Counter(re.findall(r"(?<![\w$./-])(?<!\$\{)\w+|(?<=\$\{)\w+(?=:?=)", source))
        # These change what a variable expands to.
        self.follows_variables = not re.search(r"(?<!while )IFS=|\b(declare|local|typeset) +-", source)
        # What each file that the script writes will hold, by its name. None if that is not written out.
        self.contents: dict[str, str | None] = {}

    def step(self) -> None:
        self.steps += 1
        if self.steps > MOST_STEPS:
            raise Unreadable("it is too long to follow")

    def script(self, text: str, variables: Variables) -> None:
        if UNKNOWN in text:
            raise Unreadable("it runs text that is only known when it runs")
        self.walk(parse(text), dict(variables))

    def walk(self, node: Node, variables: Variables, redirects: tuple[Node, ...] = ()) -> None:
        self.step()
        kind, children = node.type, node.children
        if kind in (*_COMMANDS, "pipeline", "list", "redirected_statement"):
            self.found.texts.append(text_of(node))
        if kind == "&" and node.parent and node.parent.type != "binary_expression":
            self.found.detaches = True
        elif kind in ("word", "regex", "extglob_pattern", "string_content", "heredoc_body") or _is_backticks(node):
            if not (kind == "heredoc_body" and node.parent and is_quoted_heredoc(node.parent)):
                for script in substitutions_in(text_of(node)):
                    self.script(script, variables)
            return
        elif kind == "for_statement" and self.loop(node, variables):
            return
        elif kind == "file_redirect":
            self.redirect(node, variables)
        elif kind in _COMMANDS:
            self.simple_command(node, variables, redirects)
        elif kind == "redirected_statement":
            redirects += tuple(child for child in children if child.type.endswith("_redirect"))
        # The grammar hangs a redirection on a whole list or pipeline, where Bash gives it to the last command.
        body = node.child_by_field_name("body") if kind == "redirected_statement" else None
        last = children[-1] if kind in ("list", "pipeline", "negated_command") else body
        for child in children:
            shares = kind in _SEQUENCES and (
                child.type in ("variable_assignment", "declaration_command") or child.type == kind == "list"
            )
            self.walk(child, variables if shares else dict(variables), redirects if child == last else ())
        if kind == "variable_assignment":
            self.assign(node, variables)

    def assign(self, node: Node, variables: Variables) -> None:
        name, value = text_of(node).partition("=")[0], node.child_by_field_name("value")
        if self.is_set_once(name):
            variables[name] = value_of(value, variables).replace(GLOB, "*") if value else ""

    def is_set_once(self, name: str) -> bool:
        return name.isidentifier() and self.assignments[name] == 1 and self.follows_variables

    def loop(self, node: Node, variables: Variables) -> bool:
        """Read the body once for each value, if the values are written out."""
        name, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        values = words_of(node.children_by_field_name("value"), variables)
        if not (name and body and self.is_set_once(text_of(name)) and 0 < len(values) <= MOST_ROUNDS):
            return False
        for child in node.children_by_field_name("value"):
            self.walk(child, dict(variables))
        for value in values:
            self.walk(body, {**variables, text_of(name): value})
        return True

    def redirect(self, node: Node, variables: Variables) -> None:
        operator = next(child.type for child in node.children if not child.is_named)
        files = [each for each in node.children_by_field_name("destination")[:1] if each.type != "process_substitution"]
        for target in words_of(files, variables):
            if not (operator.endswith("&") and re.fullmatch(r"\d*-?", target)):
                (self.found.written if ">" in operator else self.found.read).append(target)

    def simple_command(self, node: Node, variables: Variables, redirects: tuple[Node, ...]) -> None:
        redirects += tuple(child for child in node.children if child.type.endswith("_redirect"))
        redirects += tuple(inner for each in redirects for inner in each.children_by_field_name("redirect"))
        parts, given = list(node.children), None
        if node.type == "command":
            parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        for redirect in redirects:
            # The grammar takes the words that follow a redirection for part of it.
            parts += redirect.children_by_field_name("destination")[1:] + redirect.children_by_field_name("argument")
            given = _input_from(redirect, variables) or given
        words = words_of(sorted(parts, key=lambda part: part.start_byte), variables)
        self.command(words, given, variables)
        outputs = [each.children_by_field_name("destination")[:1] for each in redirects if ">" in text_of(each)[:2]]
        self.note_contents(words, given, [file for each in outputs for file in words_of(each, variables)])

    def note_contents(self, words: Words, given: str | None, files: list[str]) -> None:
        copies_input = words == ("cat",) or words[:1] == ("tee",)
        for name in map(program_name, (*files, *(words[1:] if copies_input else ()))):
            self.contents[name] = given if copies_input and name not in self.contents else None

    def script_file(self, text: str | None) -> None:
        """A file that the same command line wrote, and now runs."""
        if text is None:
            raise Unreadable("it runs a file that it has just written")
        if not re.match(r"#!(?!.*sh\b)", text):
            self.script(text, {})

    def command(self, words: Words, given: str | None, variables: Variables) -> None:
        if not words:
            return
        if not is_known(name := program_name(words[0])):
            raise Unreadable("the program that it runs is only known when it runs")
        self.step()
        if name in self.contents and "/" in words[0]:
            self.script_file(self.contents.pop(name))
        self.found.commands.append(Command(words, given))
        self.found.detaches |= name in DETACHING
        for inner in commands_run_by(words):
            if isinstance(inner, tuple):
                self.command(inner, given, variables)
            elif isinstance(inner, str):
                # Another shell sees only the variables that were exported.
                self.script(inner, variables if name == "eval" else {})
            elif isinstance(inner, StandardInput) and given is None:
                raise Unreadable("it starts a shell whose input is not part of the command")
            else:
                self.script(given or "", {})


def _is_backticks(node: Node) -> bool:
    return node.type == "command_substitution" and text_of(node).lstrip().startswith(("`", "$`"))


def _input_from(redirect: Node, variables: Variables) -> str | None:
    if redirect.type == "herestring_redirect":
        return value_of(redirect.named_children[-1], variables)
    for child in redirect.children:
        if child.type == "heredoc_body":
            return text_of(child) if is_quoted_heredoc(redirect) else heredoc_text(text_of(child))
    return None
