"""Digests of JSON values and of secrets.

The canonical form is part of the stored format: changing it breaks every event chain. It is not
RFC 8785, which cannot hold integers past 2^53.
"""

import hashlib
import json
from typing import Any

# `JSONEncoder.encode` makes this same encoder anew for each value, which takes longer than encoding a small one. Python
# does not document it, so a test compares it with `json.dumps`.
_encode = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    markers=None,
    default=json.JSONEncoder().default,
    encoder=json.encoder.encode_basestring_ascii,
    indent=None,
    key_separator=":",
    item_separator=",",
    sort_keys=True,
    skipkeys=False,
    allow_nan=False,
)


def digest(value: Any) -> str:
    return hashlib.sha256("".join(_encode(value, 0)).encode()).hexdigest()


def hash_token(token: str) -> str:
    """Hash a token with plain SHA-256. Tokens are 256 random bits, so a slow password hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def same_json(first: Any, second: Any) -> bool:
    """Compare two values as JSON: 50 equals 50.0, which JavaScript cannot tell apart, but 1 does not equal true."""
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(same_json(first[key], second[key]) for key in first)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(same_json, first, second))
    return bool(first == second) and isinstance(first, bool) == isinstance(second, bool)
