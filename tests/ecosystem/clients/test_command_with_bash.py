"""The shell rules, compared with what Bash really runs."""

import random
import shlex
import subprocess

from tests.unit.clients.test_command_shell_rules import holds


def test_whatever_bash_really_runs_is_held(tmp_path):
    """Seeded nestings of the shell's constructs, each run by Bash with a stand-in for the program."""
    stand_in = tmp_path / "standin"
    stand_in.write_text(f'#!/bin/sh\n[ "$1" = apply ] && : > {shlex.quote(str(tmp_path))}/ran\n')
    stand_in.chmod(0o755)
    around = [
        *["A=1 %s", "env A=1 %s", "nice %s", "time %s", "! %s", "echo %s", "(%s)", "{ %s\n}", "%s | cat", "%s # a"],
        *["true && %s", "false || %s", ": a\n%s", "# a\\\n%s", "\\\n%s", "echo $(%s\n)", 'echo "$(%s\n)"', "echo `%s`"],
        *[
            "if true; then %s\nfi",
            "for a in 1; do %s\ndone",
            "f() { %s\n}; f",
            "cat <<A\n %s\nA",
            "cat <<B\n $(%s\n)\nB",
        ],
        *["sh <<'C'\n%s\nC", ": ${a:-$(%s\n)}", "cat <(%s\n)", "echo '%s'", 'echo "%s"', "2>/dev/null %s", "a=$(%s\n)"],
    ]
    quoted = ["sh -c %s", "eval %s", "bash <<< %s", "echo 1 | xargs sh -c %s", "trap %s EXIT", "echo %s", "c=%s; $c"]
    spellings = ["standin apply", "\\standin 'apply'", 'stand"in" ap\\\nply', "./standin 2>&1 apply"]
    choose, ran, left_alone = random.Random(1).choice, 0, 0
    for _ in range(300):
        command = choose(spellings)
        for _ in range(choose([1, 2, 3])):
            form = choose(around + quoted)
            command = form % (shlex.quote(command) if form in quoted else command)
        environment = {"PATH": f"{tmp_path}:/usr/bin:/bin"}
        subprocess.run(["bash", "-c", command], cwd=tmp_path, env=environment, input=b"", capture_output=True)
        held = holds("Bash(standin apply *)", command)
        if (tmp_path / "ran").exists():
            (tmp_path / "ran").unlink()
            ran += 1
            assert held, command
        left_alone += not held

    assert ran > 150
    assert left_alone > 15
