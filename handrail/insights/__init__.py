"""The Insights page: statistics on a project's routes, waits and omissions, and reviews that could be automated."""
