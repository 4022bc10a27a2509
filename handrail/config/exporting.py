"""Writes a project's configuration as YAML or as JSON values. It holds no id, slug or secret."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.conf import settings

from decisions.policy.parsing import read_policy
from handoffs.contracts.parsing import read_contract
from handoffs.db.snapshots import snapshot
from handoffs.digests import digest
from handoffs.encryption import stored_value
from handoffs.errors import Refused
from handoffs.models import Project
from handoffs.parsing.formats import read_value
from handoffs.parsing.values import as_written, plain
from handoffs.phases import Phase
from handrail.config import yaml_text
from handrail.config.layout import DESTINATION_SECTIONS, SCHEMA_FILE_NAME, SETTING_SECTIONS
from handrail.notifications import destinations
from handrail.notifications.models import Destination, Kind

NO_POLICY = "rules: []\n"


class Export:
    """A project's configuration at one moment."""

    def __init__(self, project_id: int) -> None:
        with snapshot():
            project = Project.objects.get(pk=project_id)
            versions = sorted(project.contracts.filter(in_force=True), key=lambda version: version.name)
            self.destinations = list(project.destinations.filter(person=None).order_by("created_at", "pk"))
        self.project, self.policy = project, project.policy_source or NO_POLICY
        self.contracts = {version.name: version.source for version in versions}
        self.specs = {version.name: version.contract.as_json() for version in versions}

    @property
    def revision(self) -> str:
        """A digest that changes whenever the document does."""
        return digest([self._settings(), self.policy, self.contracts, self._lists()])[:16]

    @property
    def state(self) -> object:
        """All that a plan depends on. A destination can be replaced or get a new address in the same revision."""
        return self.revision, [(place.pk, stored_value(place, "url")) for place in self.destinations]

    def as_json(self) -> dict[str, Any]:
        contracts = {
            name: _values_of(source, lambda text: read_contract(text, default_name="contract").as_json())
            for name, source in self.contracts.items()
        }
        policy = _values_of(self.policy, lambda text: read_policy(text).model_dump())
        return {**self._settings(), "policy": policy, "contracts": contracts, **self._lists()}

    def as_yaml(self) -> str:
        schema = f"{settings.PUBLIC_URL}/api/v1/config/schema" if settings.PUBLIC_URL else SCHEMA_FILE_NAME
        contracts = [yaml_text.nested(name, yaml_text.as_exported(text)) for name, text in self.contracts.items()]
        sections = [
            f"# yaml-language-server: $schema={schema}\n",
            *(yaml_text.dump({name: value}) for name, value in self._settings().items()),
            yaml_text.nested("policy", yaml_text.as_exported(self.policy)),
            yaml_text.nested("contracts", "\n".join(contracts)) if contracts else "contracts: {}\n",
            *(yaml_text.dump({name: value}) for name, value in self._lists().items()),
        ]
        return "\n".join(sections)

    def _settings(self) -> dict[str, Any]:
        sections = {
            key: {name: getattr(self.project, name) for name in names} for key, names in SETTING_SECTIONS.items()
        }
        return {**sections, "masking": self.project.masking}

    def _lists(self) -> dict[str, Any]:
        lists = {"phases": [describe_phase(phase) for phase in self.project.phases]}
        for kind, (section, _) in DESTINATION_SECTIONS.items():
            entries = [describe_destination(place) for place in self.destinations if place.kind == kind]
            lists[section] = sorted(entries, key=lambda entry: (entry["name"], digest(entry)))
        return lists


def describe_phase(phase: dict[str, Any]) -> dict[str, Any]:
    defaults = Phase("").as_json()
    return {name: value for name, value in phase.items() if value != defaults[name]}


def describe_destination(place: Destination) -> dict[str, Any]:
    where = {} if place.place == destinations.NO_PLACE else {DESTINATION_SECTIONS[place.kind][1]: place.place}
    if place.kind == Kind.CHANNEL:
        return {"name": place.name, **where, "only_escalated": place.event_types == destinations.channel_types(True)}
    return {"name": place.name, **where, "events": place.event_types}


def _values_of(source: str, read: Callable[[str], Any]) -> Any:
    """Return a policy or a contract as JSON values, or as its text if no such values mean the same.

    In YAML, `1.10` can be a number in one place and a version in another. JSON must choose.
    """
    with suppress(Refused):
        written, meaning = read_value(source.encode()), digest(read(source))
        for values in (plain(written), as_written(written)):
            with suppress(Refused):
                if digest(read(yaml_text.dump(values))) == meaning:
                    return values
    return source
