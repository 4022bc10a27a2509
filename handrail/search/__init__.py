"""Finding tasks, handoffs, decisions, questions, comments and memory by their words.

The index follows the event log, so a write never waits for it. It has no models: a backup leaves it out, and it
is made again from whatever is restored.
"""
