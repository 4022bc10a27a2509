"""Projects, and what belongs to a project rather than to a task: roles, keys and shared memory."""
