"""A program that imports the server's modules under the names of an earlier release keeps working."""

import inspect
import re
import subprocess
import sys
import warnings
from importlib import import_module
from pathlib import Path

import pytest

from handoffs.old_names import NEW_NAMES

RELEASED = [line for file in Path(__file__).parent.glob("python-*.txt") for line in file.read_text().splitlines()]
ROOT = Path(__file__).parents[2]


def find(name):
    """The object of this name, and the warnings that getting it gave."""
    module, _, attributes = name.partition(":")
    if module in NEW_NAMES:
        sys.modules.pop(module, None)  # a module warns only when it is first imported
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = import_module(module)
        for attribute in filter(None, attributes.split(".")):
            found = getattr(found, attribute)
    return found, [str(each.message) for each in caught if each.category is DeprecationWarning]


def test_every_released_name_imports_and_takes_its_old_arguments():
    wrong = []
    for line in RELEASED:
        name, has_arguments, listed = line.removesuffix(")").partition("(")
        found, _ = find(name)
        if has_arguments:
            old, now = re.findall(r"\w+", listed), inspect.signature(found).parameters
            added = [each for each in list(now.values())[len(old) :] if each.default is each.empty]
            if list(now)[: len(old)] != old or [each for each in added if each.kind is not each.VAR_KEYWORD]:
                wrong.append(f"{line} now takes {list(now)}")
    assert len(RELEASED) > 500
    assert wrong == []


def test_each_old_name_leads_to_its_new_one_and_says_so():
    for old, new in NEW_NAMES.items():
        if "." in old.partition(":")[2]:
            continue  # an attribute of a class, which has a test of its own
        (found, warned), (wanted, warned_of_new) = find(old), find(new)
        assert f"{old} is now {new}. The old name still works.".replace(":", ".") in warned
        assert warned_of_new == []
        assert ":" not in old or found is wanted


def test_a_program_written_against_0_1_0_records_a_handoff(project):
    with pytest.warns(DeprecationWarning, match="The old name still works") as caught:  # noqa: PT031
        from handoffs.log import writing
        from handoffs.reading.documents import document_from

        from decisions import gate, tasks, verdicts
        from decisions.reviews import card_of
        from handoffs.actors import Actor

        agent = Actor("agent", "drafter")
        task, _ = tasks.create_task(project, by=agent, ref="SUP-1")
        sent = {"task_ref": "SUP-1", "to": "checker", "next_action": "Check", "sources": "x", "constraints": "No mail"}
        handoff, _ = gate.submit(project, document_from(sent), by=agent)
        with writing(project.pk) as log:
            assert log.task(task.pk).handoff_count == 1
        assert verdicts.Judgement("approve", card_of(handoff).digest).verdict == "approve"
        assert handoff.terms.constraints == ["No mail"]

    assert {each.filename for each in caught} == {__file__}


@pytest.mark.slow
@pytest.mark.parametrize(
    "statement",
    ["from handrail.showing.text import said", "from handoffs.terms import *; Terms", "import decisions.policy.ruling"],
)
def test_an_old_name_can_be_a_programs_first_import(statement):
    result = subprocess.run([sys.executable, "-c", statement], capture_output=True, text=True, check=True)
    assert "<string>:1: DeprecationWarning" in result.stderr


def test_a_name_that_never_existed_is_still_an_error():
    for name in ("decisions.gate:nothing", "decisions.reviews:nothing"):
        with pytest.raises(AttributeError, match="nothing"):
            find(name)


def test_the_project_uses_no_old_name():
    """Tests fail on any warning, but they do not run every line, nor read the manual."""
    gone = re.compile(rf"\b({'|'.join(re.escape(old) for old in NEW_NAMES if ':' not in old)})\b(?!\.html)")
    places = ("benchmarks", "decisions", "docs", "handoffs", "handrail")
    files = [path for place in places for path in (ROOT / place).rglob("*") if path.suffix in (".py", ".md")]
    uses = {
        f"{path.relative_to(ROOT)}: {match}"
        for path in files
        if path.name != "old_names.py"
        for line in path.read_text().splitlines()
        if path.suffix == ".md" or re.match(r"\s*(from|import) ", line)
        for match in gone.findall(re.sub(r"from (\S+) import (\w+)", r"\1.\2", line))
    }
    assert uses == set()
