"""Compares a project's policy, pauses, contracts and memory with their events."""

from itertools import zip_longest

from decisions.audit.verify.rows import Break, Row, Scope, comparing, read, unlogged
from handoffs.digests import digest
from handoffs.events import types_that_verify
from handoffs.models import ContractVersion, MemoryVersion, Project


def check(scope: Scope) -> None:
    _check_policy(scope)
    _check_pauses(scope)
    _check_contracts(scope)
    versions = read(scope.of(MemoryVersion).order_by("seq"), "seq namespace key version author actor at value")
    deleted = {seq for event in scope.events(type="memory.deleted") for seq, _ in event.data["blanked"]}
    written = (event for event in scope.events(type__in=types_that_verify("memory")) if event.seq not in deleted)
    for row, event in zip_longest(versions, written):
        _check_memory(row, event)


def _check_policy(scope: Scope) -> None:
    [row] = read(Project.objects.filter(pk=scope.project_id), "policy policy_source policy_version")
    if saved := next(scope.events("-seq", type__in=types_that_verify("policy")), None):
        with comparing("The policy") as same:
            same(
                saved,
                source=((row.policy_version, row.policy_source), (saved.data["version"], saved.data["source"])),
                list_of_rules=(digest(row.policy), saved.data.get("digest", digest(row.policy))),
            )


def _check_pauses(scope: Scope) -> None:
    standing: dict[str, Row] = {}
    for event in scope.events(type__in=types_that_verify("pause")):
        if event.type == "pause.set":
            standing[event.data["id"]] = event
        else:
            standing.pop(event.data["id"], None)
    [row] = read(Project.objects.filter(pk=scope.project_id), "pauses")
    with comparing("A pause") as same:
        for pause in row.pauses:
            if pause["id"] not in standing:
                raise unlogged(f"Pause {pause['id']}")
            event = standing.pop(pause["id"])
            same(event, content=(digest(pause), event.data["seal"]))
    for pause_id, event in standing.items():
        raise Break(f"Pause {pause_id} was deleted: event {event.seq} records it, and nobody lifted it.")


def _check_contracts(scope: Scope) -> None:
    saved: dict[tuple[str, int], Row] = {}
    latest: dict[str, Row] = {}
    for event in scope.events(type__in=types_that_verify("contract")):
        saved.setdefault((event.data["name"], event.data["version"]), event)
        latest[event.data["name"]] = event
    for row in read(scope.of(ContractVersion), "name version spec in_force"):
        subject = f"Version {row.version} of contract {row.name}"
        if (row.name, row.version) not in saved:
            raise unlogged(subject)
        event, last = saved.pop((row.name, row.version)), latest[row.name]
        with comparing(subject) as same:
            same(event, content=(digest(row.spec), event.data["digest"]))
            in_force = last.type == "contract.saved" and last.data["version"] == row.version
            same(last, being_in_force=(row.in_force, in_force))
    for (name, version), event in saved.items():
        raise Break(f"Version {version} of contract {name} was deleted: event {event.seq} records it.")


def _check_memory(row: Row | None, event: Row | None) -> None:
    if event and (row is None or event.seq < row.seq):
        name = "Version {version} of memory {namespace}/{key}".format_map(event.data)
        raise Break(f"{name} was deleted: event {event.seq} records it.")
    assert row is not None
    subject = f"Version {row.version} of memory {row.namespace}/{row.key}"
    if event is None or event.seq > row.seq:
        raise unlogged(subject)
    with comparing(subject) as same:
        same(
            event, value=(digest(row.value), event.data["digest"]), actor=((row.actor, row.at), (event.actor, event.at))
        )
        same(
            event,
            **{name: (getattr(row, name), event.data[name]) for name in ("namespace", "key", "version", "author")},
        )
