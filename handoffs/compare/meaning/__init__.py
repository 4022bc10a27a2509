"""Tells a rewording from a change of meaning, with rules and word lists. docs/flags.md describes the method.

`matching` decides that two statements are certainly the same. This package judges the rest, and can be wrong both ways,
so it sets a flag's level and never decides whether a check has passed.
"""
