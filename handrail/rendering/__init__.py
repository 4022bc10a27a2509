"""Agents' content as HTML. Nothing here trusts its input, and nothing leaves any of it out."""
