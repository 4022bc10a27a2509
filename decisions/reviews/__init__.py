"""What people do with cards: verdicts, edits, comments and assignment."""
