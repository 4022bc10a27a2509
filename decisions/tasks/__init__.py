"""Creating, changing and finishing tasks."""
