"""The record: projects, tasks, handoffs and the event log, and the pure functions that read and check them."""

from handoffs import old_names

old_names.install()
