"""Saving, retiring and looking up a project's contracts. Each change to a contract is a new version."""

from handoffs.actors import Actor
from handoffs.contracts.parsing import read_contract
from handoffs.db.compiled_queries import Batch, CompiledQuery, Param
from handoffs.db.transaction import project_transaction
from handoffs.digests import digest
from handoffs.document import Document
from handoffs.errors import Conflict, NotFound
from handoffs.models import ContractVersion, Project
from handoffs.projects.roles import require_admin
from handoffs.text import shorten

_IN_FORCE = CompiledQuery(
    lambda: ContractVersion.objects.filter(project=Param("project"), in_force=True).only("name", "version", "spec")
)


def save_contract(
    project: Project,
    source: str,
    *,
    by: Actor,
    name: str = "",
    expected: int | None = None,
    was_in_force: bool = False,
) -> tuple[ContractVersion, bool]:
    """Save `source` as a new version unless it is unchanged. Return the version in force, and whether it is new.

    `expected` is the latest version that the editor knew of, or 0. `was_in_force` says whether it was in force then.
    """
    require_admin(project, by, "change contracts")
    contract = read_contract(source, name=name)
    with project_transaction(project.pk) as log:
        require_admin(log.project, by, "change contracts")
        versions = log.project.contracts.filter(name=contract.name)
        latest = versions.order_by("version").last()
        if latest and latest.in_force and latest.source == source:
            return latest, False
        current = latest.version if latest else 0
        refuse_if_changed(contract.name, latest, expected, was_in_force=was_in_force)
        versions.update(in_force=False)
        saved = log.project.contracts.create(
            name=contract.name,
            version=current + 1,
            source=source,
            spec=contract.as_json(),
            actor=by.as_json(),
            created_at=log.now,
        )
        log.append("contract.saved", by, {"name": saved.name, "version": saved.version, "digest": digest(saved.spec)})
    return saved, True


def refuse_if_changed(
    name: str, latest: ContractVersion | None, expected: int | None, *, was_in_force: bool = False
) -> None:
    """Raise a conflict if someone has saved or retired the contract since `expected` was opened."""
    current = latest.version if latest else 0
    if expected is None:
        return
    if latest and not expected:
        state = "a contract" if latest.in_force else "a retired contract"
        message = f"There is already {state} named {name}. Use another name, or save again to replace it."
    elif expected != current:
        message = f"Someone has saved {name} since you opened it, and it is now at version {current}."
    elif latest and was_in_force and not latest.in_force:
        message = f"Someone has retired {name} since you opened it. Saving again will put it back in force."
    else:
        return
    raise Conflict("version_conflict", message, current_version=current, contract=name)


def retire_contract(project: Project, name: str, *, by: Actor, expected: int | None = None) -> ContractVersion:
    """Take a contract out of force. Its versions are kept, and saving it again puts it back in force."""
    with project_transaction(project.pk) as log:
        require_admin(log.project, by, "change contracts")
        latest = get_contract(log.project, name)
        if latest.in_force:
            refuse_if_changed(latest.name, latest, expected)
            latest.in_force = False
            latest.save(update_fields=["in_force"])
            log.append("contract.retired", by, {"name": latest.name, "version": latest.version})
    return latest


def get_contract(project: Project, name: str, version: int | None = None) -> ContractVersion:
    versions = project.contracts.filter(name=name.strip().lower())
    if found := (versions.filter(version=version) if version else versions).order_by("version").last():
        return found
    raise NotFound(f"There is no {f'version {version} of the ' if version else ''}contract {shorten(name)}.")


def contracts_in_force(project: Project) -> list[ContractVersion]:
    return _IN_FORCE.all(project=project)


def read_in_force(batch: Batch, project: Project) -> list[ContractVersion]:
    return batch.all(_IN_FORCE, project=project)


def covering(versions: list[ContractVersion], document: Document) -> list[ContractVersion]:
    """Return the contracts among these that apply to the document, by name."""
    found = [version for version in versions if version.contract.applies_to.covers(document)]
    return sorted(found, key=lambda version: version.name)


def contracts_for(project: Project, document: Document) -> list[ContractVersion]:
    return covering(contracts_in_force(project), document)
