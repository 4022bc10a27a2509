"""How a handoff enters the record: submitted for a decision, observed after the fact, or imported."""
