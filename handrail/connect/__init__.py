"""Data for the Connect page: a snippet for each way to connect, and the requests that were recently refused."""
