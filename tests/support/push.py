"""A push service on loopback, and the browser's half of Web Push.

Both are written from RFC 8030, 8291 and 8292, and share no code with the libraries that Handrail sends with.
tests/unit/notifications/test_push_reader.py checks the decryption against the example in RFC 8291.
"""

import base64
import hmac
import json
import os
import re
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

PAGE, DEVICES = "/accounts/notifications/", "/accounts/notifications/devices"


def encode(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decode(text):
    return base64.urlsafe_b64decode(text + "==")


def _point(key):
    return key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)


def _public_key(point):
    return ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)


def _hkdf(salt, secret, info, length):
    return hmac.digest(hmac.digest(salt, secret, "sha256"), info + b"\x01", "sha256")[:length]


def decrypt(body, key, auth):
    salt, record_size, senders, record = body[:16], int.from_bytes(body[16:20]), body[21:86], body[86:]
    assert body[20] == 65, "The key id must be the sender's public key"
    assert len(record) <= record_size, "A push message has one record"
    shared = key.exchange(ec.ECDH(), _public_key(senders))
    secret = _hkdf(auth, shared, b"WebPush: info\x00" + _point(key) + senders, 32)
    cipher = AESGCM(_hkdf(salt, secret, b"Content-Encoding: aes128gcm\x00", 16))
    padded = cipher.decrypt(_hkdf(salt, secret, b"Content-Encoding: nonce\x00", 12), record, None).rstrip(b"\x00")
    assert padded.endswith(b"\x02")
    return padded[:-1]


def checked_claims(authorization, server_key):
    """Return the claims of a VAPID token that the key from the subscription has signed."""
    token, key = re.fullmatch(r"vapid t=([\w.-]+), ?k=([\w-]+)", authorization).groups()
    assert key == server_key, "The subscription was made for another key"
    header, claims, signature = map(decode, token.split("."))
    assert (json.loads(header)["alg"], len(signature)) == ("ES256", 64)
    der = encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:]))
    _public_key(decode(key)).verify(der, token.rpartition(".")[0].encode(), ec.ECDSA(hashes.SHA256()))
    return json.loads(claims)


@dataclass
class Push:
    headers: dict
    text: str
    size: int

    @property
    def json(self):
        return json.loads(self.text)


class Subscription:
    """One browser. Set `status` and `headers` to change how its push service answers."""

    def __init__(self, endpoint, server_key=None):
        self.key, self.auth, self.server_key = ec.generate_private_key(ec.SECP256R1()), os.urandom(16), server_key
        self.fields = {"endpoint": endpoint, "p256dh": encode(_point(self.key)), "auth": encode(self.auth)}
        self.status, self.headers, self.attempts, self.pushes = 201, {}, 0, []

    def take(self):
        """Return what has arrived since the last call."""
        arrived, self.pushes = self.pushes, []
        return arrived


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        subscription = self.server.subscriptions[self.path]
        body = self.rfile.read(int(self.headers["Content-Length"]))
        subscription.attempts += 1
        try:
            push = self._read(subscription, body)
        except Exception as fault:
            self.server.faults.append(fault)
            self.send_response(400)
        else:
            if subscription.status == 201:
                subscription.pushes.append(push)
            self.send_response(subscription.status)
        for name, value in subscription.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _read(self, subscription, body):
        headers = {name.lower(): value for name, value in self.headers.items()}
        assert len(body) <= 4096
        assert headers["content-encoding"] == "aes128gcm"
        assert headers["ttl"].isdecimal()
        assert headers["urgency"] in ("very-low", "low", "normal", "high")
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,32}", headers["topic"])
        claims = checked_claims(headers["authorization"], subscription.server_key)
        assert claims["aud"] == f"http://{self.server.host}"
        assert time.time() < claims["exp"] <= time.time() + 24 * 3600
        assert re.fullmatch(r"mailto:\S+@\S+|https://\S+", claims["sub"])
        return Push(headers, decrypt(body, subscription.key, subscription.auth).decode(), len(body))

    def log_message(self, *_):
        pass


class PushService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host, self.subscriptions, self.faults = f"127.0.0.1:{self.server_port}", {}, []

    def subscribe(self, server_key=None):
        path = f"/send/{encode(os.urandom(12))}"
        self.subscriptions[path] = Subscription(f"http://{self.host}{path}", server_key)
        return self.subscriptions[path]

    def turn_on(self, browser):
        """Do what the page's button does, and keep the cookie that it is given."""
        subscription = self.subscribe(re.search(r'data-key="([\w-]+)"', browser.read(PAGE))[1])
        response = browser.post(DEVICES, **subscription.fields)
        assert response.status_code == 302, response.text
        browser.cookies.set("handrail_device", response.cookies["handrail_device"])
        return subscription


@contextmanager
def push_service():
    with PushService() as service:
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield service
        finally:
            service.shutdown()
