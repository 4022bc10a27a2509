"""Pauses: a person stops an agent, a tool, a task or a whole project, and later lets it go on."""
