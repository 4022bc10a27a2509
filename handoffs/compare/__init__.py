"""Comparing statements, documents and runs of handoffs. Nothing here needs a database."""
