"""A task's phases, and signing them off."""
