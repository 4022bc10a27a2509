"""Standing approvals: with an approval, a person also approves later requests of the same sort, for a while.

`terms` and `offers` need no database.
"""
