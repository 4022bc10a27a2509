"""An installation of its own for each measurement, and a client that costs little of the shared CPU."""

import json
import os
import re
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

import httpx
import psycopg

from tests.support.servers import HANDRAIL, Server, clean_environment


class Client:
    """One connection, kept open."""

    def __init__(self, port: int, headers: dict[str, str]) -> None:
        self._connection, self._headers = HTTPConnection("127.0.0.1", port, timeout=120), headers
        self._used = time.monotonic()

    def send(self, method: str, path: str, body: object = None) -> None:
        """Each write to the API gets an `Idempotency-Key`, as it does from the real clients."""
        if time.monotonic() - self._used > 3:
            self._connection.close()  # before the server does
        is_keyed = method == "POST" and path.startswith("/api/")
        headers = self._headers | {"Idempotency-Key": uuid.uuid4().hex} if is_keyed else self._headers
        self._connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)

    def post_form(self, path: str, fields: dict[str, str]) -> None:
        """Post as a signed-in browser does, and do not follow the redirect."""
        token = SimpleCookie(self._headers["Cookie"])["handrail_csrf"].value
        headers = self._headers | {"Content-Type": "application/x-www-form-urlencoded"}
        self._connection.request("POST", path, urlencode(fields | {"csrfmiddlewaretoken": token}), headers)
        self.receive(accept_redirect=True)

    def receive(self, *, accept_redirect: bool = False) -> bytes:
        with self._connection.getresponse() as response:
            body, self._used = response.read(), time.monotonic()
            if response.status >= (400 if accept_redirect else 300):
                raise RuntimeError(f"The server answered {response.status}: {body[:500]!r}")
            return body

    def call(self, method: str, path: str, body: object = None) -> Any:
        self.send(method, f"/api/v1{path}", body)
        return json.loads(self.receive())

    def milliseconds(self, method: str, path: str, body: object = None, *, accept_redirect: bool = False) -> float:
        began = time.perf_counter()
        self.send(method, path, body)
        self.receive(accept_redirect=accept_redirect)
        return (time.perf_counter() - began) * 1000

    def approve(self, handoff: dict[str, Any]) -> None:
        review = handoff["review"]
        self.call("POST", f"/reviews/{review['id']}/verdicts", {"verdict": "approve", "digest": review["digest"]})

    def close(self) -> None:
        self._connection.close()


@dataclass
class Rig:
    folder: Path
    database_url: str
    agent_key: str = ""
    personal_key: str = ""
    server: Any = None
    variables: dict[str, str] = field(default_factory=dict)  # more settings, for processes that start later

    @property
    def environment(self) -> dict[str, str]:
        variables = {"HANDRAIL_DATA": str(self.folder), "HANDRAIL_DATABASE_URL": self.database_url}
        return dict(clean_environment(HANDRAIL_RATE_LIMIT="0", **variables, **self.variables))

    def command(self, *arguments: str) -> str:
        done = subprocess.run([*HANDRAIL, *arguments], env=self.environment, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    @contextmanager
    def serving(self, *, workers: int = 1) -> Iterator[None]:
        with Server(self.environment, "--workers", str(workers)) as self.server:
            self.client({}).milliseconds("GET", "/accounts/login/")
            yield

    def emptied(self) -> AbstractContextManager["Rig"]:
        """Return another installation on the same kind of database, which no command has touched."""
        return _empty(self.database_url)

    def client(self, headers: dict[str, str]) -> Client:
        return Client(self.server.port, headers)

    def agent(self) -> Client:
        return self.client({"Authorization": f"Bearer {self.agent_key}"})

    def person(self) -> Client:
        return self.client({"Authorization": f"Bearer {self.personal_key}"})

    def browser(self, person: str = "admin") -> Client:
        return self.client({"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies(person).items())})

    def cookies(self, person: str = "admin") -> dict[str, str]:
        """Sign the person in, and return the session's cookies."""
        link = urlsplit(re.findall(r"http\S+", self.command("user", "link", person))[0]).path
        with httpx.Client(base_url=self.server.url, trust_env=False) as web:
            token = re.findall(r'csrfmiddlewaretoken" value="(\w+)', web.get(link).text)[0]
            web.post(link, data={"csrfmiddlewaretoken": token})
            return dict(web.cookies)


@contextmanager
def _empty(cluster_url: str) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="handrail-bench-") as folder:
        database_url = ""
        if cluster_url:
            name = f"bench_{os.urandom(4).hex()}"
            with psycopg.connect(cluster_url, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            database_url = urlsplit(cluster_url)._replace(path=name).geturl()
        yield Rig(Path(folder), database_url)


@contextmanager
def installation(cluster_url: str, *, preset: str = "route") -> Iterator[Rig]:
    """With one project, where agents route and actions are reviewed. An empty `cluster_url` means SQLite."""
    with _empty(cluster_url) as rig:
        rig.command("project", "add", "bench", "--policy", preset)
        rig.command("user", "add", "admin", "--admin", "--project", "bench", "--role", "admin")
        rig.agent_key = rig.command("key", "add", "--project", "bench")
        rig.personal_key = rig.command("key", "add", "--project", "bench", "--person", "admin")
        yield rig
