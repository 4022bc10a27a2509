"""Finds the handoff in what a model wrote, and tells which format it is in."""
