"""The manual's code blocks, as its reader would copy them."""

import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.servers import clean_environment

DOCS = Path(__file__).parents[2] / "docs"


def snippets(page, language):
    """The page's blocks in this language, without those that show an example's file. An indented one's is ""."""
    return [
        token.content
        for before, token in pairwise(MarkdownIt().parse((DOCS / f"{page}.md").read_text()))
        if token.type in ("fence", "code_block")
        and token.info == language
        and not before.content.startswith("<!-- example:")
    ]


def replaced(text, old, new):
    """With something of the test's own for what the manual only stands in for."""
    assert old in text
    return text.replace(old, new)


def exported(script, **variables):
    """The variables that a program gets from these lines, when a shell has run them."""
    show = '"$0" -I -c "import json, os; print(json.dumps(dict(os.environ)))"'
    command = ["sh", "-euc", f"{script}\n{show}", sys.executable]
    found = json.loads(subprocess.check_output(command, env=clean_environment(**variables)))
    return {name: value for name, value in found.items() if f"{name}=" in script}
