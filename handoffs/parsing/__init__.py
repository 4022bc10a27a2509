"""From bytes to a `Document`. Every function here raises `Unreadable`, and nothing else, for bad input."""
