"""ASGI middleware that takes the client's address and the scheme from a reverse proxy's headers."""

from typing import Any, cast

from django.conf import settings
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

_LOOPBACK = ["127.0.0.0/8", "::1"]
_PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"]
_FORWARDED_FOR = b"x-forwarded-for"


class ProxyHeaders:
    def __init__(self, app: ASGIApp) -> None:
        # Handrail does not serve TLS itself, so an https URL means that there is a proxy, perhaps in another container.
        self._behind_tls = settings.PUBLIC_URL.startswith("https://")
        self._are_named = bool(settings.TRUSTED_PROXIES)
        trusted = settings.TRUSTED_PROXIES or (_LOOPBACK + _PRIVATE if self._behind_tls else _LOOPBACK)
        self.app = cast(ASGIApp, ProxyHeadersMiddleware(cast(Any, app), trusted))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            if self._behind_tls:
                scope["scheme"] = "https"  # unless the proxy says otherwise
            if not self._are_named and (hops := Headers(scope=scope).getlist(_FORWARDED_FOR.decode())):
                # Clients can have private addresses too, so only the address that the nearest proxy added is trusted.
                nearest = hops[-1].rpartition(",")[2].encode("latin-1")
                others = [pair for pair in scope["headers"] if pair[0] != _FORWARDED_FOR]
                scope["headers"] = [*others, (_FORWARDED_FOR, nearest)]
        await self.app(scope, receive, send)
