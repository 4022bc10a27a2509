"""The installation's VAPID key (RFC 8292), and the encryption of a message for one device (RFC 8291)."""

import base64
import time
from urllib.parse import urlsplit

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from handoffs.encryption import can_read
from handrail.notifications.models import Device, PushKey

_TOKEN_SECONDS = 12 * 3600  # RFC 8292 allows 24 hours. Half of that leaves room for a clock that is wrong.


def offered() -> PushKey:
    """Return the key for new subscriptions, which is made on first use. It is a row, so every process shares it."""
    number = 1
    while not can_read(stored := _numbered(number), "secret"):
        number += 1
    return stored


def signing_key(device: Device) -> ec.EllipticCurvePrivateKey:
    return _private_key(_numbered(device.push_key_id))


def public_key() -> str:
    point = _private_key(offered()).public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return base64.urlsafe_b64encode(point).decode().rstrip("=")


def are_usable(p256dh: str, auth: str) -> bool:
    """Whether these are a browser's keys: an uncompressed point on P-256, and a secret of 16 bytes."""
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), _decode(p256dh))
        return (len(_decode(p256dh)), len(_decode(auth))) == (65, 16)
    except ValueError:
        return False


def authorization(key: ec.EllipticCurvePrivateKey, endpoint: str, contact: str) -> str:
    from py_vapid import Vapid02

    parts = urlsplit(endpoint)
    origin = f"{parts.scheme}://{parts.netloc.lower()}".removesuffix(":443" if parts.scheme == "https" else ":80")
    claims = {"aud": origin, "sub": contact, "exp": int(time.time()) + _TOKEN_SECONDS}
    # The library's strict check refuses a contact address that has a port.
    return str(Vapid02(key, conf={"no-strict": True}).sign(claims)["Authorization"])


def encrypt(message: bytes, device: Device) -> bytes:
    import http_ece

    once = ec.generate_private_key(ec.SECP256R1())
    return bytes(
        http_ece.encrypt(message, private_key=once, dh=_decode(device.p256dh), auth_secret=_decode(device.auth))
    )


def _numbered(number: int) -> PushKey:
    return PushKey.objects.get_or_create(pk=number, defaults={"secret": _new_secret()})[0]


def _private_key(stored: PushKey) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(int(stored.secret, 16), ec.SECP256R1())


def _new_secret() -> str:
    return f"{ec.generate_private_key(ec.SECP256R1()).private_numbers().private_value:064x}"


def _decode(text: str) -> bytes:
    return base64.b64decode(text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4), b"-_", validate=True)
