"""What a task carries from one handoff to the next. These functions run inside another package's transaction."""
