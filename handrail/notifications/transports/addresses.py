"""Limits webhooks and channels to public addresses and those that the operator allows."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings

from handrail.notifications.transports.outcomes import Undelivered

Address = IPv4Address | IPv6Address

_NAT64 = ip_network("64:ff9b::/96")
_UNICAST = ip_network("2000::/3")
# Some releases of Python treat the first four as global. The last is Azure's metadata address.
_SPECIAL = [ip_network(each) for each in ("192.0.0.0/24", "2001::/23", "2002::/16", "3fff::/20", "168.63.129.16")]


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _SPECIAL)


def is_allowed(host: str, port: int, address: Address, listed: Iterable[str]) -> bool:
    """`listed` holds names, addresses and networks. A name or an address may have a port."""
    bracketed = f"[{address}]" if address.version == 6 else str(address)
    name = host.lower().rstrip(".")
    for entry in listed:
        if entry in (name, f"{name}:{port}", bracketed, f"{bracketed}:{port}"):
            return True
        with suppress(ValueError):
            if address in ip_network(entry, strict=False):
                return True
    return is_public(address)


def require_allowed(host: str, port: int, addresses: Iterable[Address]) -> None:
    if not all(is_allowed(host, port, address, settings.ALLOWED_DESTINATIONS) for address in addresses):
        raise Undelivered(
            "Its address is not a public one. Whoever runs Handrail can list it in HANDRAIL_ALLOWED_DESTINATIONS.",
            rest=True,
        )


def resolve(host: str, port: int) -> list[str]:
    """Return the checked addresses to connect to. Never resolve the name again, since the answer could change."""
    try:
        found = list(dict.fromkeys(str(each[4][0]) for each in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)))
    except (OSError, UnicodeError):
        raise Undelivered("Its host name could not be found.", rest=True) from None
    require_allowed(host, port, map(ip_address, found))
    return found
