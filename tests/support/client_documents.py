"""An app's own site on loopback, which serves its client ID metadata document over TLS."""

import json
import ssl
from contextlib import contextmanager

import trustme

from tests.app.notifications.receivers import receiving
from tests.support.mcp_apps import CALLBACK, App

AUTHORITY = trustme.CA()


class DescribedApp(App):
    """An app that does not register. `site` is its server."""

    def __init__(self, site):
        self.url, self.site, self.id = None, site, f"https://{site.host}/client.json"
        self.details = {"client_id": self.id, "client_name": "Desk", "redirect_uris": [CALLBACK]}
        self.publish()

    def publish(self, **changes):
        self.site.body = json.dumps(self.details | changes).encode()


@contextmanager
def described_app():
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    AUTHORITY.issue_cert("127.0.0.1").configure_cert(tls)
    with receiving(tls) as site:
        yield DescribedApp(site)
