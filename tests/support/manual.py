"""The manual's code blocks, as its reader would copy them."""

import json
import re
import subprocess
import sys
from pathlib import Path

from markdown_it import MarkdownIt

from tests.support.servers import clean_environment

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = re.compile(r"<!-- example: (\S+) -->\n```\w+\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(text, *languages):
    """The code blocks in these languages. An indented block's is the empty one."""
    tokens = MarkdownIt().parse(text)
    return [each.content for each in tokens if each.type in ("fence", "code_block") and each.info in languages]


def snippets(page, language):
    """The page's blocks in this language, without those that show an example's file."""
    return blocks(EXAMPLE.sub("", (DOCS / f"{page}.md").read_text()), language)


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
