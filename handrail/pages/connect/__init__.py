"""The Connect page: a key, a snippet for each way to connect, and why nothing has arrived."""
