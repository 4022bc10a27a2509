"""The inbox: its queue, verdicts, comments and history."""
