"""What happens to a recorded handoff: routing, changes of status, operations, readbacks and deadlines."""
