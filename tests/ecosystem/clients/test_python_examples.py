import shutil

from tests.ecosystem.clients.command_support import CLIENT, asked, ended, installed


def example(shell, name):
    return shell.start("python", shutil.copy(CLIENT / "examples" / name, shell.folder))


def test_the_installed_wheel_runs_the_first_example(shell, reviewer):
    process = example(shell, "first_handoff.py")

    reviewer.approve(asked(reviewer, process))

    assert "Draft clauses 1 to 3" in ended(process).stdout
    packages = next(installed().parent.glob("lib/*/site-packages"))
    assert ((packages / "handrail_client/py.typed").exists(), (packages / "django").exists()) == (True, False)


def test_the_guarded_example_pays_once_in_two_runs(shell, reviewer):
    process = example(shell, "guarded_tool.py")

    reviewer.approve(asked(reviewer, process), edit={"arguments": {"order": "A-123", "amount": 50}})

    assert ended(process).stdout == "Paying 50\nRefunded 50 for A-123\n"
    assert ended(example(shell, "guarded_tool.py")).stdout == "Refunded 50 for A-123\n"
