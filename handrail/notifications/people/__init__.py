"""How a person is reached: the ways that exist, which of them is tried, and quiet hours."""
