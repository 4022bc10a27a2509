"""Rules that remember: the sums and counts that `total` and `count` test.

`sums` and `parts` need no database. `running` keeps the current sums, and `history` works them out from the record.
"""
