"""Proposals, which approvers turn into decisions and rules."""
