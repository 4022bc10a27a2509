"""Where one hook leaves a granted attempt for a later hook to report."""

import json
import os
from pathlib import Path

from handrail_client.records import Operation
from handrail_client.values import digest


def state_file(*identity: object) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    return state / "handrail-agent" / digest(list(identity))


def keep(file: Path, operation: Operation) -> None:
    # Without the arguments, which have no need to be on disk.
    grant = {"handoff_id": operation.handoff_id, "attempt": operation.attempt}
    file.write_text(json.dumps({**grant, "granted": True, "arguments": None, "result": None}))


def take(file: Path) -> Operation | None:
    try:
        operation = Operation(**json.loads(file.read_text()))
        file.unlink()
    except FileNotFoundError:
        return None
    return operation
