"""Creating projects, changing their settings and giving and taking away roles."""

import re
from itertools import count
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.text import slugify

from handoffs.actors import Actor
from handoffs.db import masking
from handoffs.db.transaction import UnitOfWork, project_transaction, require_unarchived
from handoffs.errors import Conflict, Invalid, NotFound
from handoffs.masking.settings import read_masking
from handoffs.models import Member, Person, Project, Role
from handoffs.parsing import scalars
from handoffs.projects.keys import revoke_keys_of
from handoffs.projects.roles import require_admin, require_installation_admin
from handoffs.projects.setup import describe_person, describe_setup, lock_installation_admins


def create_project(slug: str, *, by: Actor, name: str = "") -> Project:
    """Create a project. If a person creates it, they become its first admin."""
    require_installation_admin(by, "create a project")
    slug = slug.strip().lower()
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", slug):
        raise Invalid("bad_slug", "A project's slug is up to 50 letters, digits, - and _, such as `support`.")
    try:
        with transaction.atomic():
            lock_installation_admins()
            project = Project.objects.create(
                slug=slug,
                name=scalars.name(name, "name") or slug,
            )
            with project_transaction(project.pk) as log:
                setup = describe_setup(log.project)
                log.append("project.created", by, {"slug": slug, "name": project.name, "setup": setup})
                if by.person_id:
                    give_role(project, Person.objects.get(pk=by.person_id), Role.ADMIN, by=by)
                return log.project
    except IntegrityError:
        raise Conflict("project_exists", f"There is already a project {slug}.") from None


def slug_for(name: str) -> str:
    """Return an unused slug for a name. A name with no Latin letters or digits gives `project`, then `project-2`."""
    if twin := Project.objects.filter(name=name).first():
        message = f"There is already a project called {name} ({twin.slug}). Choose another name, or give a slug."
        raise Conflict("project_exists", message)
    wanted = slugify(name) or "project"
    slugs = (wanted[:50] if number == 1 else f"{wanted[:44]}-{number}" for number in count(1))
    return next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())


def get_project(slug: str) -> Project:
    if project := Project.objects.filter(slug=slug.strip().lower()).first():
        return project
    raise NotFound(f"There is no project {slug}. Create it with `handrail project add {slug}`.")


def change_settings(project: Project, *, by: Actor, **settings: Any) -> Project:
    with project_transaction(project.pk) as log:
        require_admin(log.project, by, "change its settings")
        for name, value in settings.items():
            if wanted := wanted_instead(name, value):
                raise Invalid("bad_count", f"{name} must be {wanted}.")
        if "name" in settings:
            settings["name"] = scalars.name(settings["name"], "name")
            if not settings["name"]:
                raise Invalid("name_required", "A project needs a name.")
        if "masking" in settings:
            settings["masking"] = read_masking(settings["masking"])
            if settings["masking"] and not log.project.masking_key:
                _give_masking_key(log.project)
        for name, value in settings.items():
            setattr(log.project, name, value)
        log.project.save(update_fields=list(settings))
        log.append("project.changed", by, settings)
    return log.project


def replace_masking_key(project: Project, *, by: Actor) -> None:
    """Give up a masking key that cannot be decrypted. Values then get other masks than they had before."""
    with project_transaction(project.pk) as log:
        require_admin(log.project, by, "replace its masking key")
        if masking.has_lost_key(log.project):
            _give_masking_key(log.project)
            log.append("project.masking_key_replaced", by, {})


def _give_masking_key(project: Project) -> None:
    project.masking_key = masking.new_key()
    project.save(update_fields=["masking_key"])


def wanted_instead(setting: str, value: Any) -> str:
    """Describe the allowed range if this value is outside it. Otherwise return an empty string."""
    if setting.startswith("loop_") and not (value == 0 or 2 <= value <= 100_000):
        return "from 2 to 100,000, or 0 to turn that count off"
    if setting.endswith("_minutes") and not 1 <= value <= 525_600:
        return "from 1 to 525,600, which is a year"
    if setting == "keep_days" and value is not None and not (type(value) is int and 1 <= value <= 36_500):
        return "from 1 to 36,500, or empty to keep content for ever"
    return ""


def set_archived(project: Project, archived: bool, *, by: Actor) -> None:
    """Archive or unarchive a project. While it is archived, nothing in it changes, including its open reviews."""
    with project_transaction(project.pk, even_if_archived=True) as log:
        require_admin(log.project, by, "archive it" if archived else "bring it back")
        if archived != (log.project.archived_at is not None):
            log.project.archived_at = log.now if archived else None
            log.project.save(update_fields=["archived_at"])
            log.append("project.archived" if archived else "project.restored", by, {"name": log.project.name})


def give_role(project: Project, person: Person, role: Role, *, by: Actor) -> None:
    """Set a person's role, as a project admin.

    Adding a new member without an invitation takes an installation admin.
    """
    with project_transaction(project.pk, even_if_archived=True) as log:
        require_admin(log.project, by, "change roles")
        member = log.project.members.filter(person=person).first()
        if member is None or not Role(member.role).covers(role):
            require_unarchived(log.project)
        if member is None:
            require_installation_admin(by, "add someone without an invitation")
        set_role(person, role, by=by, log=log)


def set_role(person: Person, role: Role, *, by: Actor, log: UnitOfWork) -> None:
    """Add a member or change their role. The caller must already have checked that the actor may do so."""
    member = log.project.members.filter(person=person).first()
    if member is None:
        log.project.members.create(person=person, role=role)
        # Read the account again, since it may have been deactivated while this write waited for the lock.
        log.append("member.added", by, describe_person(Person.objects.get(pk=person.pk)) | {"role": role})
    elif member.role != role:
        _keep_an_admin(member, by)
        log.project.members.filter(pk=member.pk).update(role=role)
        log.append("member.changed", by, {"name": person.username, "role": role, "was": member.role})


def remove_member(project: Project, person: Person, *, by: Actor) -> None:
    with project_transaction(project.pk, even_if_archived=True) as log:
        require_admin(log.project, by, "remove people")
        member = log.project.members.filter(person=person).first()
        if member is None:
            raise NotFound(f"{person.username} is not a member of {project.name}.")
        _keep_an_admin(member, by)
        member.delete()
        log.append("member.removed", by, {"name": person.username, "was": member.role})
        # An installation admin still has access to every project, so their keys are kept.
        if not member.person.is_superuser:
            revoke_keys_of(person, by=by, log=log)


def last_admin_of(project_id: int) -> Member | None:
    """Return the project's active admin if it has exactly one, or else None."""
    admins = Member.objects.filter(project_id=project_id, role=Role.ADMIN, person__is_active=True)[:2]
    return admins[0] if len(admins) == 1 else None


def _keep_an_admin(leaving: Member, by: Actor) -> None:
    """Refuse to remove the last admin. The command line is exempt, because it can always name another."""
    if by.type != "system" and last_admin_of(leaving.project_id) == leaving:
        name = leaving.person.username
        raise Conflict("last_admin", f"{name} is this project's last admin. Make someone else an admin first.")
