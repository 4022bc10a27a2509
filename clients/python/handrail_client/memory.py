"""Values under `namespace/key`, shared by a project's agents."""

from datetime import datetime
from typing import Any

from handrail_client.connection import Connection, pages, request, segment
from handrail_client.errors import Refused
from handrail_client.flows import Flow
from handrail_client.records import Memory
from handrail_client.values import as_json


def remember(
    self: Connection, namespace: str, key: str, value: Any, *, expected_version: int | None = None, agent: str = ""
) -> Flow[Memory]:
    """Write a new version. It is refused, as `version_conflict`, if `expected_version` is not the latest."""
    body = {"value": value, "expected_version": expected_version, "agent": agent or self.agent}
    return Memory.read((yield from request(self, "PUT", _path(namespace, key), body)))


def recall(self: Connection, namespace: str, key: str, *, version: int | None = None) -> Flow[Memory | None]:
    """The latest version, or the one named. None if there is none."""
    try:
        return Memory.read((yield from request(self, "GET", _path(namespace, key), params={"version": version})))
    except Refused as error:
        if error.status == 404 and error.code != "not_handrail":
            return None
        raise


def delete_memory(self: Connection, namespace: str, key: str) -> Flow[int]:
    """Delete a value with its history, for good. Give the number of versions deleted, which is 0 for an unknown key."""
    try:
        return int((yield from request(self, "DELETE", _path(namespace, key)))["versions"])
    except Refused as error:
        if error.status == 404 and error.code != "not_handrail":
            return 0
        raise


def search_memory(
    self: Connection,
    namespace: str = "",
    *,
    text: str = "",
    key: str = "",
    author: str = "",
    since: datetime | str = "",
    until: datetime | str = "",
    history: bool = False,
) -> Flow[list[Memory]]:
    """All that matches, oldest first. `history` adds the earlier versions."""
    params = as_json({"q": text, "key": key, "author": author, "since": since, "until": until, "history": history})
    found = yield from pages(self, f"/memory/{segment(namespace)}" if namespace else "/memory", params)
    return [Memory.read(item) for item in found]


def _path(namespace: str, key: str) -> str:
    if "/" in namespace:
        raise ValueError("A namespace cannot hold a slash. Put that part in the key.")
    return f"/memory/{segment(namespace)}/{segment(key)}"
