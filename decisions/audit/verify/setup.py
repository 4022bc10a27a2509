"""Compares a project's settings with the event that recorded its whole set-up, and with the changes since."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from decisions.audit.verify.rows import Row, Scope, comparing, read
from handoffs.events import types_that_verify
from handoffs.models import Project
from handoffs.projects.setup import SETTINGS


@dataclass(frozen=True)
class Setup:
    """The event from which a project's settings, roles, keys and notification targets are covered."""

    scope: Scope
    event: Row

    @classmethod
    def of(cls, scope: Scope) -> "Setup | None":
        """Return None for a project of an earlier release, until a server has recorded its set-up."""
        events = list(scope.events(type__in=types_that_verify("setup")))
        return next((cls(scope, event) for event in events if "setup" in event.data), None)

    @property
    def recorded(self) -> dict[str, Any]:
        return dict(self.event.data["setup"])

    def changes(self, types: list[str]) -> Iterator[Row]:
        return self.scope.events(type__in=types, seq__gt=self.event.seq)


def check(setup: Setup) -> None:
    logged = {name: (_first_value(name), setup.event) for name in SETTINGS}
    logged |= {name: (value, setup.event) for name, value in setup.recorded["settings"].items()}
    is_archived, archiving = setup.recorded["is_archived"], setup.event
    for event in setup.changes(types_that_verify("setting")):
        if event.type == "project.changed":
            logged |= {name: (value, event) for name, value in event.data.items()}
        else:
            is_archived, archiving = event.type == "project.archived", event
    [row] = read(Project.objects.filter(pk=setup.scope.project_id), " ".join(["slug", "archived_at", *SETTINGS]))
    with comparing("The project") as same:
        same(setup.event, slug=(row.slug, setup.recorded["slug"]))
        same(archiving, being_archived=(row.archived_at is not None, is_archived))
    for name in SETTINGS:
        value, event = logged[name]
        with comparing(f"The setting {name}") as same:
            same(event, value=(getattr(row, name), value))


def _first_value(name: str) -> Any:
    """Return what a migration gave existing projects, for a setting that is newer than the recorded set-up."""
    field: Any = Project._meta.get_field(name)
    return field.db_default if field.has_db_default() else field.get_default()
