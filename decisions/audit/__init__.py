"""Verifying a project's record against its event log, and erasing a task's content."""
