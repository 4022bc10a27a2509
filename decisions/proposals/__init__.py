"""Proposals, and the decisions and rules that approvers make of them."""
