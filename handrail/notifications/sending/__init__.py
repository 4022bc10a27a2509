"""Sends the deliveries that are due: in what order, how many at once, and on which threads."""
