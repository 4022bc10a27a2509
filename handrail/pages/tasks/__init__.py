"""The task list, a task's page, and what people do from it."""
