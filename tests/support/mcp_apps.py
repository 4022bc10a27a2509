"""An MCP client as the tests drive it: the official one, or plain requests for what it would never send."""

import base64
import hashlib
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from urllib.parse import parse_qsl, urlencode, urlsplit

from anyio.from_thread import start_blocking_portal

from tests.support.clients import http, ok

CALLBACK = "https://app.example/callback"
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
NOTHING = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@asynccontextmanager
async def official_client(url, mode="auto", **options):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    async with (
        httpx2.AsyncClient(trust_env=False, verify=False, timeout=40, **options) as web,
        Client(streamable_http_client(f"{url}/mcp", http_client=web), mode=mode) as client,
    ):
        yield client


class Model:
    """Calls the official client, which runs on a thread of its own."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def begin(self, tool, /, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def __call__(self, tool, /, **arguments):
        result = self.begin(tool, **arguments).result()
        assert not result.is_error, result.content
        return result.structured_content or result.content[0].text

    def fails(self, code, tool, /, **arguments):
        result = self.begin(tool, **arguments).result()
        assert (result.is_error, (result.structured_content or {}).get("error")) == (True, code), result.content
        return result.structured_content

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def prompt(self, name, **arguments):
        return self.portal.call(partial(self.client.get_prompt, name, arguments)).messages[0].content.text


@contextmanager
def model_with(key, url, mode="auto"):
    client = official_client(url, mode, headers={"Authorization": f"Bearer {key}"})
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client) as connected:
        yield Model(portal, connected)


def knock(key, url=None, message=NOTHING, path="/mcp", **headers):
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    with http(url, headers={"Accept": "application/json, text/event-stream", **headers}) as client:
        return client.post(path, json=message)


def register(url=None, **details):
    details = {"client_name": "Desk", "redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"} | details
    with http(url) as client:
        return client.post("/oauth/register", json=details)


def answer_in(address):
    return dict(parse_qsl(urlsplit(address).query))


class App:
    """Goes through the sign-in one step at a time."""

    def __init__(self, url=None, **details):
        self.url, self.details = url, ok(register(url, **details), 201)
        self.id = self.details["client_id"]

    def request(self, **changes):
        asked = {"client_id": self.id, "redirect_uri": self.details["redirect_uris"][0], "response_type": "code"}
        asked |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "state": "a b&c"}
        return {name: value for name, value in (asked | changes).items() if value is not None}

    def page(self, **changes):
        return f"/oauth/authorize?{urlencode(self.request(**changes))}"

    def consent(self, who, page=None, **choices):
        choices = {"answer": "allow", "project": "support", "agent": "desk", "access": "write"} | choices
        return who.browser.post(page or self.page(), **choices)

    def code(self, who, page=None, **choices):
        response = self.consent(who, page, **choices)
        assert response.status_code == 302, response.text
        return answer_in(response.headers["Location"])["code"]

    def post(self, path, auth=None, **form):
        with http(self.url, auth=auth) as client:
            return client.post(path, data=form if auth else {"client_id": self.id, **form})

    def exchange(self, code, **changes):
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
        return self.post("/oauth/token", **form | changes)

    def refresh(self, tokens, **changes):
        return self.post("/oauth/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes)

    def sign_in(self, who, page=None, **choices):
        return ok(self.exchange(self.code(who, page, **choices)))
