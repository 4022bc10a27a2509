"""The policy: an ordered list of rules that allow, review or deny.

`saving`, `applying` and `warnings` use the database.
"""
