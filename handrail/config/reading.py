"""Reads a configuration document, and notes every mistake with its path, also inside the policy and the contracts."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from decisions.policy.parsing import approvals
from decisions.policy.saving import read_draft
from decisions.signoffs.phases import MAX_PHASES
from handoffs.contracts.parsing import read_contract
from handoffs.credentials import remove_credentials
from handoffs.errors import Invalid, Refused
from handoffs.masking.settings import read_masking
from handoffs.models import Project, Role
from handoffs.parsing import scalars
from handoffs.parsing.formats import read_value
from handoffs.parsing.scalars import Reader, choice, fold_key, wrong
from handoffs.parsing.strict import Mistakes, Node, Path
from handoffs.phases import Phase, position
from handoffs.projects.management import wanted_instead
from handoffs.projects.roles import members
from handoffs.text import fold
from handrail.config import yaml_text
from handrail.config.layout import MASKING_PARTS, SETTING_SECTIONS, Setting
from handrail.notifications import destinations
from handrail.notifications.models import Destination, Kind
from handrail.notifications.transports.services import SERVICES

_FOR_EVER = object()  # stands for null, which `Mistakes.record` would take for a key that was left out


@dataclass(frozen=True)
class Source:
    """A policy or a contract."""

    text: str
    stored: dict[str, Any]  # what is stored beside the text, which is what it means
    is_as_written: bool  # false if the document gave only values, as JSON does, and so says nothing about comments


@dataclass(frozen=True)
class Entry:
    """A channel or a webhook."""

    path: Path
    place: Destination  # unsaved, and without an address


@dataclass
class Wanted:
    """What a document asks for. Whatever it leaves out is None or absent here, and stays as it is."""

    settings: dict[str, Any] = field(default_factory=dict)
    policy: Source | None = None
    contracts: dict[str, Source | None] | None = None  # one with a mistake is None
    phases: list[Phase] | None = None
    destinations: dict[str, list[Entry]] = field(default_factory=dict)  # by kind


def read_config(project: Project, text: str, mistakes: Mistakes) -> Wanted:
    """The result can be applied only if no mistake was added. The project is needed to check people's names."""
    reader = _Reader(project, text, mistakes)
    sections = {
        **{section: reader.settings(settings) for section, settings in SETTING_SECTIONS.items()},
        "masking": reader.section(reader.masking, empty="{}"),
        "policy": reader.section(reader.policy, empty="{rules: []}"),
        "contracts": reader.section(reader.contracts, empty="{}"),
        "phases": reader.section(reader.phases, empty="[]"),
        "channels": reader.section(reader.destinations(Kind.CHANNEL), empty="[]"),
        "webhooks": reader.section(reader.destinations(Kind.WEBHOOK), empty="[]"),
    }
    value = read_value(text.encode())
    if isinstance(value, dict):
        value = {key: item for key, item in value.items() if key != "$schema"}  # how a JSON file names its schema
    found = mistakes.record(sections)(value, ())
    settings = {name: value for section in SETTING_SECTIONS for name, value in found.get(section, {}).items()}
    settings |= {"masking": found["masking"]} if "masking" in found else {}
    return Wanted(
        settings={name: None if value is _FOR_EVER else value for name, value in settings.items()},
        policy=found.get("policy"),
        contracts=found.get("contracts"),
        phases=found.get("phases"),
        destinations={kind: found[f"{kind}s"] for kind in (Kind.CHANNEL, Kind.WEBHOOK) if f"{kind}s" in found},
    )


class _Reader:
    def __init__(self, project: Project, text: str, mistakes: Mistakes) -> None:
        self.project, self.parts, self.mistakes = project, yaml_text.Parts(text), mistakes

    def section(self, node: Node, *, empty: str) -> Node:
        """Refuse a key with nothing after it, which could mean either to keep everything or to remove it."""

        def read(value: Any, path: Path) -> Any:
            if value is None or value == "":
                advice = f"Write `{path[-1]}: {empty}` to have none, or leave the key out to keep what the project has."
                return self.mistakes.add(path, f"has no value. {advice}")
            return node(value, path)

        return read

    def settings(self, settings: dict[str, Setting]) -> Node:
        return self.mistakes.record(
            {name: self.mistakes.value(_setting(name, each)) for name, each in settings.items()}
        )

    def masking(self, value: Any, path: Path) -> dict[str, list[str]]:
        def part(name: str) -> Node:
            def item(value: Any, place: str) -> str:
                _masking_part(name, [text := scalars.text(value, place)], place)
                return text

            items = self.mistakes.each(self.mistakes.value(item))
            whole = self.mistakes.value(partial(_masking_part, name))
            return lambda value, path: whole(items(value, path), path)

        return read_masking(self.mistakes.record({name: part(name) for name in MASKING_PARTS})(value, path))

    def policy(self, value: Any, path: Path) -> Source | None:
        def read(text: str, own: Mistakes) -> Any:
            return read_draft(self.project, text, mistakes=own).model_dump(exclude_defaults=True)

        return self._source(value, path, read)

    def contracts(self, value: Any, path: Path) -> dict[str, Source | None] | None:
        if not isinstance(value, dict):
            self.mistakes.add(path, "must have each contract under its name, as in `refund: {fields: …}`.")
            return None
        found: dict[str, Source | None] = {}
        for key, item in value.items():
            if (name := key.strip().lower()) in found or not name:
                self.mistakes.add((*path, key), "is blank, or is another spelling of a name above it.")
            found[name] = self._contract(name, item, (*path, key))
        return found

    def _contract(self, name: str, value: Any, path: Path) -> Source | None:
        return self._source(value, path, lambda text, own: read_contract(text, name=name, mistakes=own).as_json())

    def _source(self, value: Any, path: Path, read: Callable[[str, Mistakes], Any]) -> Source | None:
        if isinstance(value, dict):
            written = self.parts.text_under(path, value)
        elif isinstance(value, str) and ":" in value:
            written = str(value)
        else:
            self.mistakes.add(path, "must be a set of `key: value` pairs.")
            return None
        text, own = written or yaml_text.dump(value, compact=True), Mistakes()
        try:
            return Source(text, read(text, own), is_as_written=written is not None)
        except Refused as error:
            for inside, complaint in own.found or [((), f"cannot be read. {error.message}")]:
                self.mistakes.add((*path, *inside), complaint)
            return None

    def phases(self, value: Any, path: Path) -> list[Phase]:
        mistakes, found = self.mistakes, list[Phase]()
        people = {fold(person.username): person.username for person in members(self.project, Role.APPROVER)}
        strangers: list[tuple[Path, str]] = []

        def approver(value: Any, path: Path) -> str:
            name = mistakes.value(scalars.name)(value, path) or ""
            if name and fold(name) not in people:
                strangers.append((path, name))
            return people.get(fold(name), name)

        record = mistakes.record(
            {
                "name": mistakes.value(_without_secrets(scalars.name)),
                "acceptance": mistakes.each(mistakes.value(_without_secrets(scalars.text))),
                "approvers": mistakes.each(approver),
                "approvals": mistakes.value(approvals),
            }
        )

        def phase(value: Any, path: Path) -> None:
            before = len(mistakes.found)
            fields = record(value if isinstance(value, dict) else {"name": value}, path)
            if "name" in fields and position(found, fields["name"]) is None:
                found.append(Phase(**fields | {"approvers": list(dict.fromkeys(fields.get("approvers", [])))}))
            elif "name" in fields or len(mistakes.found) == before:
                mistakes.add(path, "needs a name of its own.")

        self._at_most(MAX_PHASES, phase)(value, path)
        # Phases that stay as they are may name someone who has left since.
        if [each.as_json() for each in found] != self.project.phases:
            for place, name in strangers:
                mistakes.add(place, f"names {name}, who is not an approver in this project. Give them that role first.")
        return found

    def destinations(self, kind: Kind) -> Node:
        mistakes = self.mistakes
        nodes = {"name": mistakes.value(_without_secrets(_destination_name))}
        if kind == Kind.CHANNEL:
            nodes["service"] = mistakes.value(_not_an_address(choice({service.name: () for service in SERVICES})))
            nodes["only_escalated"] = mistakes.value(scalars.boolean)
        else:
            nodes["host"] = mistakes.value(_not_an_address(_host))
            nodes["events"] = mistakes.each(mistakes.value(lambda value, place: scalars.name(value, place).lower()))
        record = mistakes.record(nodes)

        def entry(value: Any, path: Path) -> Entry | None:
            before = len(mistakes.found)
            fields = record(self._without_secret_keys(value, path), path)
            if "name" not in fields:
                if len(mistakes.found) == before:
                    mistakes.add(path, f"has no `name`, which is how its {kind} is found in a project.")
                return None
            types = list(dict.fromkeys(fields.get("events", [])))
            if kind == Kind.CHANNEL:
                types = destinations.channel_types(fields.get("only_escalated", False))
            where = fields.get("service") or fields.get("host") or destinations.NO_PLACE
            return Entry(path, Destination(kind=kind, name=fields["name"], place=where, event_types=types))

        return self._at_most(destinations.MOST, entry)

    def _at_most(self, most: int, node: Node) -> Node:
        def read(value: Any, path: Path) -> Any:
            if isinstance(value, list) and len(value) > most:
                self.mistakes.add(path, f"has {len(value):,} entries, but a project can have at most {most}.")
                value = value[:most]
            return self.mistakes.each(node)(value, path)

        return read

    def _without_secret_keys(self, value: Any, path: Path) -> Any:
        if not isinstance(value, dict):
            return value
        secret = [key for key in value if fold_key(key) in ("url", "address", "secret")]
        for key in secret:
            advice = "Enter the address under Settings, Notifications, or give it to `apply` in a variable."
            self.mistakes.add((*path, key), f"is a secret, so it does not belong in this file. {advice}")
        return {key: item for key, item in value.items() if key not in secret}


def _setting(name: str, setting: Setting) -> Reader:
    def read(value: Any, place: str) -> Any:
        text = scalars.text(value, place)
        if setting.kind == "days" and fold_key(text) in ("", "forever"):
            return _FOR_EVER
        if not text:
            raise wrong(place, "has no value. Give it one, or leave the key out to keep the project's.")
        if setting.kind == "switch":
            return scalars.boolean(value, place)
        is_whole = re.fullmatch(r"[0-9]{1,9}(\.0)?", text)
        if wanted := wanted_instead(name, number := int(float(text)) if is_whole else -1):
            raise wrong(place, f"must be a whole number {wanted}.")
        return number

    return read


def _masking_part(name: str, items: list[str], place: str) -> list[str]:
    try:
        return read_masking({name: items}).get(name, [])
    except Invalid as error:
        raise wrong(place, error.message.partition("` ")[2]) from None


def _without_secrets(reader: Reader) -> Reader:
    def read(value: Any, place: str) -> Any:
        if found := remove_credentials(text := reader(value, place))[1]:
            raise wrong(place, f"holds {found[0].kind}. Take it out: every agent can read the configuration.")
        return text

    return read


def _not_an_address(reader: Reader) -> Reader:
    def read(value: Any, place: str) -> Any:
        if "://" in scalars.text(value, place):
            raise wrong(place, "cannot hold an address, which is a secret and does not belong in this file.")
        return reader(value, place)

    return read


def _destination_name(value: Any, place: str) -> str:
    name: str = _not_an_address(scalars.text)(value, place).replace("\N{NO-BREAK SPACE}", " ")
    if len(name) > destinations.LONGEST_NAME:
        raise wrong(place, f"can be at most {destinations.LONGEST_NAME} characters long.")
    if odd := next((each for each in name if not each.isprintable()), None):
        raise wrong(place, f"has a line break or an invisible character (U+{ord(odd):04X}). Take it out.")
    return name


def _host(value: Any, place: str) -> str:
    host = scalars.text(value, place)
    if len(host) > 300 or not host.isprintable() or re.search(r"[ /@?]", host):
        raise wrong(place, "must be a host's name alone, such as hooks.example.com.")
    return host
