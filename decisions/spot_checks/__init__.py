"""Spot checks: people judge a random share of what a rule allowed, which measures how often the rule is wrong."""
