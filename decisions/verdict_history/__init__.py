"""All that people decided: exported, and replayed as the tests of a policy. `records` needs no database."""
