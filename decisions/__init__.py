"""What may happen: every function that changes the state of a task, a handoff or a decision."""

import handoffs  # noqa: F401  # it makes the names of earlier releases importable
