"""Someone who follows a walk-through, with a shell and a browser, and takes every command and label from the page."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from markdown_it import MarkdownIt
from playwright.sync_api import expect

from tests.support import programs
from tests.support.browsers import WIDE, chromium, press, ready
from tests.support.databases import copy_empty_database
from tests.support.environments import QUIET, ROOT
from tests.support.manual import DOCS, replaced
from tests.support.programs import eventually
from tests.support.servers import Server, clean_environment

INSTALLING = "python3 -m venv .venv\n. .venv/bin/activate\npip install -r requirements.txt -e . ./clients/python\n"
_ENDED = "The commands ended with "


class Reader:
    def __init__(self, name, home, page):
        text = (DOCS / f"{name}.md").read_text()
        self.words = " ".join(text.split())
        self.blocks = [(each.info, each.content) for each in MarkdownIt().parse(text) if each.type == "fence"]
        self.home, self.page, self._log, self._read = home, page, home / "terminal.log", 0
        self.env = clean_environment(**QUIET, HOME=str(home), GIT_CONFIG_NOSYSTEM="1", LC_ALL="C.UTF-8")
        self.env.pop("XDG_STATE_HOME", None)
        self._install()
        with self._log.open("w") as log:
            self.shell = subprocess.Popen(
                ["sh"], stdin=subprocess.PIPE, stdout=log, stderr=log, cwd=home, env=self.env, start_new_session=True
            )

    def _install(self):
        """The packaging tests run pip. Here the test's own environment stands in for what it would install."""
        assert self.take("sh") == INSTALLING
        folder = self.home / ".venv/bin"
        folder.mkdir(parents=True)
        path = os.pathsep.join([str(folder), str(Path(sys.executable).parent)])
        (folder / "activate").write_text(f'export PATH="{path}:$PATH" PYTHONPATH="{ROOT}/clients/python"\n')
        main = "import sys\nfrom handrail_client.command import main\nsys.exit(main())\n"
        (folder / "handrail-agent").write_text(f"#!{sys.executable}\n{main}")
        (folder / "handrail-agent").chmod(0o755)

    def take(self, language):
        """The page's next code block, so that none is skipped."""
        found, content = self.blocks.pop(0)
        assert found == language, content
        return content

    def serve(self, folder):
        """Run the block that ends in `handrail serve`, on a free port, and create the first admin."""
        (data := self.home / folder / "data").mkdir(parents=True)
        copy_empty_database(data)
        script = f". .venv/bin/activate\n{replaced(self.take('sh'), 'handrail serve', 'exec handrail serve').strip()}"
        server = Server(self.env, command=["sh", "-ec", f'{script} "$@"'], cwd=self.home)
        self.url = server.url
        return server

    def create_the_admin(self, server):
        self.page.goto(server.printed(r"(http\S+/accounts/link/\S+)"))
        self.fill("Username", "admin")
        self.page.get_by_label("Password").fill("a long walk through the manual")
        self.press("Create and sign in")

    def start(self, **stand_ins):
        """Type the next block into the terminal, without waiting for it to end."""
        script = self.take("sh").replace("http://127.0.0.1:8000", self.url)
        for old, new in stand_ins.items():
            script = replaced(script, old, new)
        self.shell.stdin.write(f'{{\n{script}}} </dev/null\necho "{_ENDED}$?"\n'.encode())
        self.shell.stdin.flush()

    def finish(self, status=0):
        """Wait for the commands, and compare what they printed with the page, where … stands for anything."""
        ended = eventually(lambda: re.search(rf"(?s)(.*){_ENDED}(\d+)\n", self._log.read_text()[self._read :]), 60)
        self._read += ended.end()
        printed = ended[1]
        assert int(ended[2]) == status, printed
        if self.blocks and self.blocks[0][0] == "text":
            parts = (re.escape(" ".join(part.split())) for part in self.take("text").split("…"))
            assert re.fullmatch(".*".join(parts), " ".join(printed.split())), printed
        return printed

    def run(self, **stand_ins):
        self.start(**stand_ins)
        return self.finish()

    def save(self, folder, name):
        (self.home / folder / self.told(name, "`")).write_text(self.take("python"))

    def told(self, words, mark="**"):
        assert f"{mark}{words}{mark}" in self.words
        return words

    def press(self, label):
        ready(self.page)
        press(self.page, self.told(label))

    def choose(self, label):
        self.page.get_by_role("link", name=re.compile(rf"^{self.told(label)}[\s\d()]*$")).first.click()
        ready(self.page)

    def fill(self, label, text):
        self.page.get_by_label(self.told(label)).first.fill(self.told(text, "`"))

    def sees(self, *texts):
        for text in texts:
            expect(self.page.locator("main")).to_contain_text(text)


@contextmanager
def reading(name, home):
    with chromium(programs.need("chromium")) as browser:
        reader = Reader(name, home, browser.new_page(viewport=WIDE))
        try:
            yield reader
        finally:
            os.killpg(reader.shell.pid, 9)
            reader.shell.communicate()
