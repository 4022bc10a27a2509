"""The project transaction, compiled queries and lookups. Raw SQL for the record belongs only here."""
