"""Backups: one file that holds a whole installation, and can be restored into SQLite or PostgreSQL."""
