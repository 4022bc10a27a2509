"""Counting a task's handoffs to find loops."""
