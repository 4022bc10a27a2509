"""Parses bytes into a `Document`. For bad input, every function here raises `Unreadable` and nothing else."""
