"""Where one hook leaves a granted attempt for a later hook to report."""

import json
import os
from contextlib import suppress
from pathlib import Path
from uuid import UUID

from handrail_client.command.exits import Unusable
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
        kept = file.read_bytes()
        file.unlink()
    except FileNotFoundError:
        return None
    with suppress(ValueError, TypeError):
        operation = Operation(**json.loads(kept))
        UUID(str(operation.handoff_id))
        if isinstance(operation.attempt, int):
            return operation
    raise Unusable(f"{file} was damaged, so this call's result is not reported. A person will be asked about it.")
