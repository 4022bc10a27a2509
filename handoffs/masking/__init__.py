"""Finds personal data and replaces it with masks. `handoffs.db.masking` applies this with a project's settings."""
