from handoffs.models.carried import ArtifactVersion, Constraint, Finding, Readback
from handoffs.models.contracts import ContractVersion
from handoffs.models.events import Event
from handoffs.models.files import File, FileChunk, FileUse
from handoffs.models.handoffs import ActionKey, Handoff, Status
from handoffs.models.memory import MemoryVersion
from handoffs.models.originals import OriginalValues
from handoffs.models.projects import Key, Member, Person, Project, Role
from handoffs.models.tasks import Task, TaskState

__all__ = [
    "ActionKey",
    "ArtifactVersion",
    "Constraint",
    "ContractVersion",
    "Event",
    "File",
    "FileChunk",
    "FileUse",
    "Finding",
    "Handoff",
    "Key",
    "Member",
    "MemoryVersion",
    "OriginalValues",
    "Person",
    "Project",
    "Readback",
    "Role",
    "Status",
    "Task",
    "TaskState",
]
