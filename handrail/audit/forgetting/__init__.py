"""Finds what mentions one person in a project, exports it, and erases it. docs/forgetting.md describes it for admins.

The name that is searched for is never stored. A search and an erasure are plain values that advance a step at a time,
so the command can keep them in memory, and the page can carry them in its form from one request to the next.
"""
