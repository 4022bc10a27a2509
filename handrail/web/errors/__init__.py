"""How refusals and failures become HTTP responses."""
