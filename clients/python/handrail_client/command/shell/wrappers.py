"""Programs that run other commands, and where in their arguments those commands are."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from handrail_client.command.shell.options import PLAIN, operands_of, values_of, without_assignments
from handrail_client.command.shell.words import ITEM, UNKNOWN, Words, is_known, listed, program_name


class StandardInput:
    """The program runs whatever it is given on its standard input."""


# A command's words, a script for a shell, or a script that is yet to be read.
Inner = Words | str | StandardInput


@dataclass(frozen=True)
class Wrapper:
    valued: str | None = ""  # its options that take a value; None if they are not listed
    operands: int = 0  # how many words come between its options and the command
    scripts: str = ""  # its options whose value is a script
    joins: bool = False  # it joins the command's words, and hands them to a shell
    shell: str | None = None  # with no command it starts a shell: always if empty, or else under these options


SHELLS = listed("sh bash zsh dash ash ksh mksh fish csh tcsh")
GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace --config-env"
_SUDO = "-C -D -g -h -p -R -r -T -t -U -u --chdir --chroot --group --host --prompt --role --type --user --close-from"
_XARGS = "-a -d -E -I -J -L -n -P -R -S -s --arg-file --delimiter --max-args --max-procs --max-chars"
_SSH = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w"
_WRAPPERS = {
    # After `time`, the grammar reads the keywords of a compound command as programs.
    **dict.fromkeys(["!", "{", "if", "then", "elif", "else", "while", "until", "do"], Wrapper()),
    **dict.fromkeys(["builtin", "busybox", "chronic", "command", "nocorrect", "noglob", "nohup"], Wrapper()),
    **dict.fromkeys(["setsid", "unbuffer", "corepack"], Wrapper()),
    **dict.fromkeys(
        listed(
            "bunx caffeinate dotenv entr fakeroot firejail ltrace pnpx proxychains proxychains4 setpriv sshpass "
            "strace systemd-run torsocks uvx valgrind xvfb-run"
        ),
        Wrapper(None),
    ),
    **dict.fromkeys(["timeout", "gtimeout"], Wrapper("-k -s --kill-after --signal", operands=1)),
    **dict.fromkeys(["chrt", "taskset", "gosu", "su-exec", "faketime"], Wrapper(operands=1)),
    **dict.fromkeys(["nsenter", "unshare", "pkexec"], Wrapper(None, shell="")),
    **dict.fromkeys(["pwsh", "powershell"], Wrapper(None, joins=True, shell="")),
    "cmd": Wrapper(operands=1, joins=True),
    "chroot": Wrapper(operands=1, shell=""),
    "doas": Wrapper("-C -u", shell="-s"),
    "env": Wrapper("-C -P -u --chdir --unset"),
    "eval": Wrapper(joins=True),
    "exec": Wrapper("-a"),
    "flock": Wrapper("-E -w --timeout --wait --conflict-exit-code", operands=1, scripts="-c --command"),
    "ionice": Wrapper("-c -n --class --classdata"),
    "nice": Wrapper("-n --adjustment"),
    "nix-shell": Wrapper(None, operands=1, scripts="--run --command", shell=""),
    "npx": Wrapper(None, scripts="-c --call"),
    "runuser": Wrapper("-g -G -s -u --user", scripts="-c --command", shell=""),
    "script": Wrapper(operands=1, scripts="-c --command", shell=""),
    "ssh": Wrapper(_SSH, operands=1, joins=True, shell=""),
    "stdbuf": Wrapper("-e -i -o --error --input --output"),
    "su": Wrapper("-g -G -s --shell", operands=1, scripts="-c --command", shell=""),
    "sudo": Wrapper(_SUDO, shell="-i -s --login --shell"),
    "time": Wrapper("-f -o --format --output"),
    "watch": Wrapper("-n --interval", joins=True),
    **dict.fromkeys(["yarn", "pnpm"], Wrapper(None)),
}
# Programs that run a command under one of their subcommands.
_SUBCOMMANDS = {
    **{
        (program, "run"): Wrapper(None, scripts="--command")
        for program in listed("uv poetry pipenv pdm hatch pipx pixi rye conda mamba micromamba devbox doppler op bun")
    },
    **{
        (program, "exec"): Wrapper(None, scripts="-c --call")
        for program in ["npm", "pnpm", "yarn", "bundle", "asdf", "mise", "pyenv", "rbenv"]
    },
    **dict.fromkeys([("pnpm", "dlx"), ("yarn", "dlx"), ("bun", "x"), ("tool", "run")], Wrapper(None)),
    **dict.fromkeys([("direnv", "exec"), ("aws-vault", "exec")], Wrapper(None, operands=1, shell="")),
    **{
        (program, subcommand): Wrapper(None, operands=1)
        for program in ("docker", "podman", "compose", "docker-compose")
        for subcommand in ("exec", "run")
    },
    ("bisect", "run"): Wrapper(),
    ("submodule", "foreach"): Wrapper(joins=True),
}
# Subcommands that have subcommands of their own.
_GROUPS = {("docker", "compose"), ("podman", "compose"), ("git", "bisect"), ("git", "submodule"), ("uv", "tool")}
# These return before the command that they start has ended.
DETACHING = frozenset(["at", "batch", "coproc", "screen", "setsid", "systemd-run", "tmux"])


def commands_run_by(words: Words) -> Iterator[Inner]:
    name, arguments = program_name(words[0]), words[1:]
    if name in PLAIN or arguments in (("--version",), ("-V",), ("--help",)):
        return
    if name in SHELLS or name in ("source", "."):
        yield from _shell(arguments)
    elif name == "command" and {"-v", "-V"} & set(arguments[:1]):
        return
    elif name in ("xargs", "parallel"):
        yield from _for_each_item(name, arguments)
    elif name in ("find", "fd"):
        yield from _for_each_file(arguments)
    elif name == "trap":
        yield from operands_of(arguments, "")[0][:1]
    elif name == "alias":
        yield from (f"{word.partition('=')[2]} {ITEM}" for word in arguments if "=" in word)
    elif name in ("at", "batch"):
        yield StandardInput()
    elif name in ("tmux", "screen", "coproc"):
        # Any argument can begin a command, or be a whole one.
        yield from (arguments[index:] for index in range(len(arguments)))
        yield from (word for word in arguments if " " in word)
    elif re.fullmatch(r"python[\d.]*", name):
        yield from (arguments[index + 1 :] for index, word in enumerate(arguments[:4]) if word == "-m")
    elif name == "nix":
        yield from (arguments[index + 1 :] for index, word in enumerate(arguments[:-1]) if word in ("-c", "--command"))
    elif name == "env" and (split := values_of(arguments[:2], "-S --split-string")):
        yield " ".join(["env", split[0], *arguments[2 if split[0] in arguments else 1 :]])
    else:
        if name in _WRAPPERS:
            yield from _wrapped(_WRAPPERS[name], arguments)
        yield from _under_subcommand(name, arguments)
        if name == "git":
            yield from values_of(arguments, "-x --exec") if "rebase" in arguments else []
        elif "--" in arguments and (rest := arguments[arguments.index("--") + 1 :]) and is_known(rest[0]):
            # The convention of most other runners, as in `kubectl exec pod -- terraform apply`.
            yield rest


def _wrapped(wrapper: Wrapper, arguments: Words) -> Iterator[Inner]:
    yield from (scripts := values_of(arguments, wrapper.scripts))
    readings = operands_of(arguments, wrapper.valued)
    if wrapper.operands:
        # More options can follow the operand, as in `ssh host -t command`.
        readings = [rest for each in readings for rest in operands_of(each[wrapper.operands :], wrapper.valued)]
    commands = [command for each in readings if (command := each if wrapper.joins else without_assignments(each))]
    yield from (" ".join(command) if wrapper.joins else command for command in commands)
    if wrapper.shell is not None and not (commands or scripts):
        letters = {f"-{letter}" for word in arguments if re.fullmatch(r"-\w+", word) for letter in word}
        if not wrapper.shell or {*arguments, *letters} & set(wrapper.shell.split()):
            yield StandardInput()


def _under_subcommand(name: str, arguments: Words) -> Iterator[Inner]:
    for rest in filter(None, operands_of(arguments, GIT_OPTIONS if name == "git" else None)):
        if (name, rest[0]) in _GROUPS:
            yield from _under_subcommand(rest[0], rest[1:])
        elif wrapper := _SUBCOMMANDS.get((name, rest[0])):
            yield from _wrapped(wrapper, rest[1:])
            if rest[0] == "run" and wrapper.operands:
                yield from ((program, ITEM) for program in values_of(rest, "--entrypoint") if program)
                # An image is usually named after the program that it runs, as `hashicorp/terraform:1.9` is.
                images = filter(None, operands_of(rest[1:], None))
                yield from ((each[0].partition(":")[0], *each[1:]) for each in images if is_known(each[0]))


def _shell(arguments: Words) -> Iterator[Inner]:
    as_options = tuple(re.sub(r"^\+(?=\w+$)", "-", word) for word in arguments)
    [rest] = operands_of(as_options, "-o -O --rcfile --init-file")
    options = arguments[: len(arguments) - len(rest)]
    letters = "".join(word for word in options if not word.startswith("--"))
    if "-n" in options:
        return  # it only checks the syntax
    if "c" in letters:
        yield rest[0] if rest else UNKNOWN
    elif not rest or "s" in letters or rest[0] in ("/dev/stdin", "/dev/fd/0"):
        yield StandardInput()
    elif rest[0].startswith("/dev/fd/"):
        yield UNKNOWN  # the output of another command
    else:
        # The file is not looked for on PATH.
        yield (rest[0] if "/" in rest[0] else f"./{rest[0]}", *rest[1:])


def _for_each_item(name: str, arguments: Words) -> Iterator[Inner]:
    placeholders = [*filter(None, values_of(arguments, "-I -J --replace")), "{}"]
    for rest in operands_of(arguments, _XARGS if name == "xargs" else "-j -P -n -N -I -S -a --jobs --colsep"):
        command = tuple(takewhile(lambda word: not word.startswith(":::"), rest))
        filled = tuple(word.replace(placeholders[0], ITEM) for word in command)
        filled += () if filled != command else (ITEM,)
        if name == "parallel":
            yield " ".join(filled)
        elif command:
            yield filled


def _for_each_file(arguments: Words) -> Iterator[Inner]:
    for index, word in enumerate(arguments):
        if word in ("-exec", "-execdir", "-ok", "-okdir", "-x", "-X", "--exec", "--exec-batch"):
            command = takewhile(lambda each: each not in (";", "+"), arguments[index + 1 :])
            yield tuple(each.replace("{}", ITEM) for each in command)
