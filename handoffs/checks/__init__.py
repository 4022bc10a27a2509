"""The checks that every handoff goes through, with or without a contract. None needs a database."""
