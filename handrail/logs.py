"""Format log lines so that each names its request and holds no secret, whichever library wrote it."""

import logging
import os
import re
import secrets
from contextvars import ContextVar

from handoffs.credentials import REMOVED, remove_credentials

request_id: ContextVar[str] = ContextVar("request_id", default="")

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_PART = r"[A-Za-z0-9_:%~=+-]"
# Tokens are found by their shape rather than by route, which also covers mistyped links and other services' URLs.
_SECRET_IN_PATH = re.compile(rf"(?<=/)(?!{_UUID}(?!{_PART}))(?={_PART}*[A-Z0-9]){_PART}{{20,}}+(?!\.py\b)")
_VALUE_IN_QUERY = re.compile(r"""([?&][\w.%-]{1,64}=)[^\s&"']+""")
_USER_IN_URL = re.compile(r"(?<=://)[^\s/]+(?=@)")
_SECRET_SETTING = re.compile(r"HANDRAIL_\w*(?:KEY|SECRET|TOKEN|PASSWORD)")


def new_request_id() -> str:
    return secrets.token_hex(8)


class Formatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s%(in_request)s: %(message)s")
        given = (value.strip() for name, value in os.environ.items() if _SECRET_SETTING.fullmatch(name))
        self._secrets = [value for value in given if len(value) >= 8]

    def format(self, record: logging.LogRecord) -> str:
        record.in_request = f" [{id}]" if (id := request_id.get()) else ""
        line = super().format(record)
        for secret in self._secrets:
            line = line.replace(secret, REMOVED)
        line = _VALUE_IN_QUERY.sub(rf"\1{REMOVED}", line)
        line = _SECRET_IN_PATH.sub(REMOVED, _USER_IN_URL.sub(REMOVED, line))
        return str(remove_credentials(line)[0])
