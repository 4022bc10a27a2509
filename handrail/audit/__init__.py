"""The audit log's page and exports, and erasing a task."""
