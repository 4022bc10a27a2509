"""Work that no request asks for. The database says what is due; a thread or a Celery task only comes to look."""
