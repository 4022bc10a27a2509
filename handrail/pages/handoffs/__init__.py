"""Reading, comparing and writing handoffs."""
