"""The address rule. Private addresses are judged by pure functions; only this test's own servers are contacted."""

import socket
import ssl
import threading
import time
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from handoffs.actors import COMMAND_LINE
from handrail.notifications import work
from handrail.notifications.destinations import add_channel, add_webhook, send_test
from handrail.notifications.models import Delivery
from handrail.notifications.transports import idle_connections, outgoing
from handrail.notifications.transports.outcomes import Undelivered
from tests.app.notifications.receivers import receiving

pytestmark = pytest.mark.once


def post(url, seconds=30):
    return outgoing.request("POST", url, {}, b"{}", deadline=time.monotonic() + seconds)


def test_the_rule_is_applied_at_each_send_to_webhooks_and_channels(project, receiver, settings):
    places = [
        add_webhook(project, receiver.url, event_types=["task.*"], by=COMMAND_LINE)[0],
        add_channel(project, f"ntfy://localhost:{receiver.server_port}/topic", by=COMMAND_LINE),
    ]
    settings.ALLOWED_DESTINATIONS = []
    for place in places:
        send_test(place, by=COMMAND_LINE)
    work.run_due()

    assert receiver.requests == []
    assert ["not a public one" in each.outcome for each in Delivery.objects.all()] == [True, True]


def test_no_redirect_or_proxy_is_used(project, receiver, settings, monkeypatch):
    with receiving() as elsewhere:
        settings.ALLOWED_DESTINATIONS += [elsewhere.host]
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, f"http://{elsewhere.host}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        receiver.status, receiver.headers = 307, {"Location": elsewhere.url}
        send_test(add_channel(project, f"ntfy://{receiver.host}/topic", by=COMMAND_LINE), by=COMMAND_LINE)
        send_test(add_webhook(project, receiver.url, by=COMMAND_LINE)[0], by=COMMAND_LINE)
        work.run_due()

    assert (len(receiver.requests), elsewhere.requests) == (2, [])
    assert ["Redirects are not followed" in each.outcome for each in Delivery.objects.all()] == [True, True]


@pytest.fixture
def lookups(monkeypatch, settings):
    """Every name means 127.0.0.1, without asking any name server."""
    asked, real = [], socket.getaddrinfo

    def look_up(host, *rest, **options):
        asked.append(host)
        return real("127.0.0.1", *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    settings.ALLOWED_DESTINATIONS = ["127.0.0.1"]
    return asked


def test_tls_is_checked_against_the_name_which_is_looked_up_once(lookups, tmp_path, monkeypatch):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=hooks.test")
    valid = datetime(2020, 1, 1, tzinfo=UTC), datetime(2120, 1, 1, tzinfo=UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, *valid)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("hooks.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, both = serialization.Encoding.PEM, tmp_path / "server.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    both.write_bytes(certificate.public_bytes(pem) + secret)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(both)

    with receiving(tls) as server:
        host = f"hooks.test:{server.server_port}"
        with pytest.raises(Undelivered, match="not trusted"):
            post(f"https://{host}/")
        monkeypatch.setattr(outgoing, "_trust", lambda: ssl.create_default_context(cafile=both))
        with pytest.raises(Undelivered, match="another name"):
            post(f"https://other.test:{server.server_port}/")
        lookups.clear()
        assert post(f"https://{host}/in?a=1").status == 200

    assert lookups.count("hooks.test") == 1
    assert [(each.headers["host"], each.path) for each in server.requests] == [(host, "/in?a=1")]


def test_an_answer_that_never_ends_is_cut_off(receiver):
    done = threading.Event()

    def trickle(handler):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nX-Endless: ")
        while not done.wait(0.02):
            handler.wfile.write(b".")

    receiver.before_answering = trickle
    try:
        with pytest.raises(Undelivered, match="in time"):
            post(receiver.url, seconds=0.2)
    finally:
        done.set()


@pytest.fixture
def ports(receiver, monkeypatch):
    """Make the receiver keep its connections open, and list the port that each request came from."""
    seen = []

    def keep_open(handler):
        handler.protocol_version, handler.close_connection = "HTTP/1.1", len(seen) == 2
        seen.append(handler.client_address[1])

    receiver.headers, receiver.before_answering = {"Content-Length": "2"}, keep_open
    monkeypatch.setattr(idle_connections, "KEEP_SECONDS", 600)
    yield seen
    monkeypatch.setattr(idle_connections, "KEEP_SECONDS", -1)
    idle_connections.close_old()


def test_a_connection_is_used_again_until_the_server_closes_it(receiver, ports):
    assert [post(receiver.url).body for _ in range(4)] == [b"ok"] * 4
    assert ports[0] == ports[1] == ports[2] != ports[3]


def test_an_open_connection_is_not_a_way_round_the_rule(receiver, ports, settings):
    post(receiver.url)
    settings.ALLOWED_DESTINATIONS = []
    with pytest.raises(Undelivered, match="not a public one"):
        post(receiver.url)
    assert len(ports) == 1
