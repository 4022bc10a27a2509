"""The ASGI layer around Django. It does the waiting that would otherwise tie up a thread and a database connection."""
