"""Prunes the content of idle tasks, and lets an admin keep a task from that with a hold.

Pruning is erasure that ends nothing. It blanks rows as `decisions.audit.erase` does, and logs the same `task.erased`
event, so `verify` and the checker in the manual treat both alike. But it waits while anything on the task is live, it
keeps what Insights and reports count, and the task can take new work afterwards.
"""
