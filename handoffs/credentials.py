"""Finds and removes credentials in a document before it is stored."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

REMOVED = "[secret removed]"


@dataclass(frozen=True)
class Found:
    kind: str
    place: str


# Two things keep the scan linear. A pattern that fails after a long run cannot start again inside that run,
# and every label ends in a character that its secret cannot hold, so labels do not pile up on one run.
_TOKEN = "[A-Za-z0-9_-]"
_ALNUM = "[A-Za-z0-9]"
_BASE64 = "[A-Za-z0-9+/]"
_DOTTED = rf"(?:\.{_TOKEN}++)*+"
_IS = r"""(?![\w+/%])[\\"'`*\]]{0,4}+[ \t]{0,40}+(?:=>|[:=>,]|is\b)?+\s{0,40}+[\\"'`]{0,4}+"""
_SPACE = r"(?:[ \t]{1,8}+|%20)"
_BEARER = r"[A-Za-z0-9._~+/|-]"

_KEY_EDGE = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_LINE_END = r"(?:[ \t]{0,8}+(?:[\r\n]|\\{1,4}+[rn])++[ \t>]*+)"
_KEY_LINE = "[A-Za-z0-9+/=]"
_WHOLE_KEY = rf"(?=(?:(?!----)[\s\S])*?{_BASE64}{{20}})(?:(?!----)[\s\S])*+-{{4,5}} ?END {_KEY_EDGE}"
_SHORT_KEY = rf"(?:{_LINE_END}{_KEY_LINE}++)++{_LINE_END}-{{4,5}} ?END {_KEY_EDGE}"
_CUT_KEY = (
    rf"(?:{_LINE_END}(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{{0,120}}+)*+"
    rf"(?:(?:{_LINE_END}| )*+{_KEY_LINE}{{16,}}+)++"
    # A short last line belongs to the key, unless it continues as a sentence.
    rf"(?:{_LINE_END}(?:[A-Za-z]*+[0-9+/=]{_KEY_LINE}*+|[A-Za-z]++(?! \w)))?+"
)

_PASSWORD = r"""[^\s/"<>`\\]"""
_URL = (
    # Digits after the colon are a port, and what comes before `@sha256:` is the tag of an image.
    r"(?=(?:[^\s/:?#\"<>\[\]]{0,256}+:(?!\d{1,5}[/?#,;)])"
    rf"(?P<url>{_PASSWORD}{{1,2048}})"
    r"|[\w.%-]{1,256}+:(?!\d{1,5}[/?#,;)]|[$%{])"
    r"(?P<url_with_slash>[\w+=/!*-]{1,128}+))@(?!sha\d+:)[\w\[$<{])"
)

_PREFIXED = {
    "an AWS access key": rf"(?:AKIA|ASIA)[A-Z0-9]{{16}}(?!{_ALNUM})",
    "a Google API key": rf"AIza{_TOKEN}{{35,}}+",
    "a Google OAuth token": rf"ya29\.(?:c\.)?{_TOKEN}{{20,}}+{_DOTTED}|1//0{_TOKEN}{{40,}}+|GOCSPX-{_TOKEN}{{24,}}+",
    "a GitHub token": (
        rf"ghs_\d{{1,20}}_eyJ{_TOKEN}++{_DOTTED}|gh[pousr]_{_ALNUM}{{30,}}+|github_pat_{_ALNUM}{{20}}[A-Za-z0-9_]{{10,}}+"
    ),
    "a GitLab token": rf"gl(?:pat|dt|rt|rtr|cbt|ptt|ft|imt|oas|soat|agent)-{_TOKEN}{{20,}}+{_DOTTED}",
    "an Anthropic key": rf"sk-ant-(?:[a-z]{{2,8}}\d\d-{_TOKEN}{{20,}}+|{_ALNUM}{{20}}{_TOKEN}*+)",
    "an OpenRouter key": rf"sk-or-v1-{_ALNUM}{{32,}}+",
    "an OpenAI key": (
        rf"sk-(?:(?:proj|svcacct|admin|None)-(?={_TOKEN}{{0,60}}[A-Z]|{_ALNUM}{{20}}){_TOKEN}{{20,}}+|{_ALNUM}{{32,}}+)"
    ),
    "a Hugging Face token": rf"hf_{_ALNUM}{{30,}}+",
    "a Groq key": rf"gsk_{_ALNUM}{{40,}}+",
    "an xAI key": rf"xai-{_ALNUM}{{40,}}+",
    "a Slack token": r"(?:xoxe\.)?(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{16,}+",
    "a Stripe key": rf"[sr]k_(?:live|test)_{_ALNUM}{{16,}}+|whsec_{_BASE64}{{24,}}+={{0,2}}",
    "an npm token": rf"npm_{_ALNUM}{{36,}}+",
    "a PyPI token": rf"pypi-AgE{_TOKEN}{{40,}}+",
    "a Handrail key": rf"hr_[0-9a-f]{{64}}{_ALNUM}*+",
    "a JSON Web Token": rf"eyJ(?:{_ALNUM}|[-_](?!eyJ)){{8,}}+\.{_TOKEN}*+\.{_TOKEN}++{_DOTTED}",
}

# The label is kept, so that a person can still tell what was removed. These patterns are lookaheads, so a value that
# turns out not to be a secret is still searched for other secrets.
_LABELLED = {
    "an AWS secret key": (
        rf"(?i:secret[_ -]?access[_ -]?key|aws[_ -]?secret(?:[_ -]?key)?){_IS}",
        rf"{_BASE64}{{40,}}+",
    ),
    "an AWS session token": (
        rf"(?i:(?:aws)?session[_ -]?token|(?:amz|aws)[_-]security[_-]token){_IS}",
        r"[A-Za-z0-9+/%]{80,}+={0,2}",
    ),
    "an Azure storage key": (
        rf"(?i:account[_ -]?key|shared[_ -]?access[_ -]?key|azure_storage_(?:access_)?key){_IS}",
        rf"{_BASE64}{{43,}}+={{0,2}}",
    ),
    "an Azure SAS signature": (
        # A digest in hexadecimal is some other service's signature.
        r"sig=(?![0-9a-f]{40})(?=[A-Za-z0-9+/%]{43})",
        r"[A-Za-z0-9+/%]++=?",
    ),
    "a Slack webhook": (
        r"hooks\.slack(?:-gov)?\.com/(?:services|workflows|triggers)/",
        rf"(?:[A-Z0-9]{{1,24}}/){{2,3}}{_ALNUM}{{16,}}+",
    ),
    "a Handrail sign-in link": ("accounts/link/", rf"{_TOKEN}{{32,}}+"),
    "an authorization token": (
        rf"(?i:authorization)(?! [A-Za-z]){_IS}(?i:bearer|token){_SPACE}",
        rf"{_BEARER}{{5,}}(?<=[A-Za-z0-9_~+/-])=*+",
    ),
    "a bearer token": (rf"(?i:bearer){_SPACE}", rf"{_BEARER}{{12,}}(?<=[A-Za-z0-9_~+/-])=*+"),
    "a Basic authorization value": (rf"(?i:basic){_SPACE}", rf"{_BASE64}{{6,}}+={{0,2}}"),
}

_KINDS = {
    "private_key": "a private key",
    "url": "a password in a URL",
    "url_with_slash": "a password in a URL",
    **{f"prefixed{number}": kind for number, kind in enumerate(_PREFIXED)},
    **{f"labelled{number}": kind for number, kind in enumerate(_LABELLED)},
}
_AT_A_WORD = [
    *(f"(?P<prefixed{number}>{secret})" for number, secret in enumerate(_PREFIXED.values())),
    *(f"(?={label}(?P<labelled{number}>{secret}))." for number, (label, secret) in enumerate(_LABELLED.values())),
]
_SECRET = re.compile(
    # This lookahead lists the first character of every pattern, so most positions never try the alternatives.
    r"(?=[-:1ABGSabeghnprswxy])(?:"
    rf"(?P<private_key>-{{4,5}} ?BEGIN {_KEY_EDGE}(?:{_WHOLE_KEY}|{_SHORT_KEY}|{_CUT_KEY}))"
    rf"|:(?://|\\/\\/){_URL}"
    # In escaped text, a word can also start after `\n` or `%20`.
    rf"|(?:(?<!{_ALNUM})|(?<=\\[nrt])|(?<=%[0-9A-Fa-f]{{2}}))(?:{'|'.join(_AT_A_WORD)}))"
)

_KEY_BEGINS = re.compile(rf"-{{4,5}} ?BEGIN {_KEY_EDGE}\s*+")
_KEY_GOES_ON = re.compile(rf"\s*+(?:{_KEY_LINE}*+|(?:Proc-Type|DEK-Info|Version|Comment): .*+)\s*+")
_KEY_ENDS = re.compile(rf"-{{4,5}} ?END {_KEY_EDGE}\s*+")
_LABEL = re.compile(r"(?i)(?:key|token|secret|authorization)\Z")
_STAND_IN = re.compile(
    r"\$\{.*\}|\$\(.*\)|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|\{.*\}|\[.*\]|%\w+%|%(?:\(\w+\))?s|[*•.…]+|[xX]{3,}"
    r"|(?:[A-Z]+_)*(?:PASSWORD|PASS|PWD|TOKEN|SECRET|REDACTED)"
)
_NAME = re.compile(r"(?:[A-Z]?[a-z]{2,20}+|[A-Z]{2,20}+|[-_./]|\d{1,4}+(?![A-Za-z0-9]))++")
_TOKEN_STAND_IN = re.compile(r"(?i)token|key|secret|jwt|your|here|redacted|placeholder|header|scheme|auth|xxx")

_Path = tuple["_Path", str | int] | None


def remove_credentials(value: Any) -> tuple[Any, list[Found]]:
    """Return the JSON value without its secrets, and a list of what was found where. A clean value is not copied."""
    found: list[Found] = []
    # Most values are clean, and one search of all their texts shows that. Joining them with NUL hides no match.
    whole = "\0".join(_texts_in(value, None, []))
    if not _SECRET.search(whole) and "BEGIN" not in whole:
        return value, found
    return _clean(value, None, found), found


def _texts_in(value: Any, key: object, texts: list[str]) -> list[str]:
    """Add each text that `_clean` would search."""
    if isinstance(value, str):
        texts.append(_label_from(key) + value)
    elif isinstance(value, dict):
        for name, item in value.items():
            if isinstance(name, str) and not _is_plain_name(name):
                texts.append(name)
            _texts_in(item, name, texts)
    elif isinstance(value, list | tuple):
        for item in value:
            _texts_in(item, None, texts)
    return texts


def _label_from(key: object) -> str:
    """In `{"SecretAccessKey": "…"}` only the key says what the value is."""
    return f"{key[-40:]}: " if isinstance(key, str) and _LABEL.search(key[-13:]) else ""


def _clean(value: Any, path: _Path, found: list[Found]) -> Any:
    before = len(found)
    if isinstance(value, str):
        text, kinds = _redact(value, _label_from(path[1] if path else None))
        if kinds:
            found.extend(Found(kind, _place(path)) for kind in kinds)
        return text
    if isinstance(value, list | tuple):
        items: list[Any] = []
        while (index := len(items)) < len(value):
            if isinstance(value[index], str) and (lines := _key_lines(value, index)):
                items += [REMOVED] * lines
                found.append(Found(_KINDS["private_key"], _place((path, index))))
            else:
                items.append(_clean(value[index], (path, index), found))
        return items if len(found) > before else value
    if isinstance(value, dict):
        entries = {}
        copies: dict[str, int] = {}
        for key, item in value.items():
            name, kinds = _redact(key) if isinstance(key, str) and not _is_plain_name(key) else (key, [])
            if kinds:
                redacted = name
                while name in value or name in entries:
                    copies[redacted] = copies.get(redacted, 1) + 1
                    name = f"{redacted} ({copies[redacted]})"
                found.extend(Found(kind, _place((path, name))) for kind in kinds)
            entries[name] = _clean(item, (path, str(name)), found)
        return entries if len(found) > before else value
    return value


def _is_plain_name(key: str) -> bool:
    """Most keys are short words joined by underscores. The shortest secret of that form has 20 characters."""
    return len(key) < 20 and key.isidentifier()


def _key_lines(items: Sequence[Any], start: int) -> int:
    """Return how many items from `start` are the lines of a private key, as when a file was read into a list."""

    def is_line(index: int, pattern: re.Pattern[str]) -> bool:
        return index < len(items) and isinstance(items[index], str) and bool(pattern.fullmatch(items[index]))

    if not is_line(start, _KEY_BEGINS):
        return 0
    end = start + 1
    while is_line(end, _KEY_GOES_ON):
        end += 1
    has_body = any(len(line) >= 20 for line in items[start + 1 : end])
    return end - start + is_line(end, _KEY_ENDS) if has_body else 0


def _place(path: _Path) -> str:
    steps = []
    while path:
        path, step = path
        steps.append(f"[{step}]" if isinstance(step, int) else f".{step[:80]}")
    return "".join(reversed(steps)).removeprefix(".")[:400]


def _redact(text: str, label: str = "") -> tuple[str, list[str]]:
    secrets = []
    for match in _SECRET.finditer(label + text):
        group = match.lastgroup or ""
        start, end = match.span(group)
        if start >= len(label) and _is_secret(_KINDS[group], match[group]):
            # If two patterns find the same secret, prefer the one that matched its prefix, which names it more
            # precisely.
            secrets.append((start - len(label), not group.startswith("prefixed"), end - len(label), _KINDS[group]))
    if not secrets:
        return text, []
    pieces, kinds, done = [], [], 0
    for start, _, end, kind in sorted(secrets):
        if start >= done:
            pieces += [text[done:start], REMOVED]
            kinds.append("a bearer token" if kind == "an authorization token" else kind)
        done = max(done, end)
    return "".join(pieces) + text[done:], list(dict.fromkeys(kinds))


def _is_secret(kind: str, text: str) -> bool:
    """Return whether a match is a real secret, and not prose or a placeholder in the same position."""
    match kind:
        case "a password in a URL":
            return not _STAND_IN.fullmatch(text)
        case "a bearer token":
            return not _NAME.fullmatch(text) and len(set(text.lower())) > 1
        case "an authorization token":
            is_word = text.isalpha() and text.islower() and len(text) < 12
            return not is_word and not (_TOKEN_STAND_IN.search(text) and (_NAME.fullmatch(text) or len(set(text)) == 1))
        case "a Basic authorization value":
            try:
                login = base64.b64decode(text + "==").decode()
            except ValueError:
                return False
            return ":" in login and login.isprintable()
    return True
