"""Measures whether Handrail warns when it matters, and reads real notes correctly."""
