"""Full-text search of tasks, handoffs, decisions, questions, comments and memory.

The index is built from the event log afterwards, so a write never waits for it. It has no models: a backup leaves it
out, and it is rebuilt from whatever is restored.
"""
