"""Background jobs. The database records what is due, and a thread or a Celery task checks it periodically."""
