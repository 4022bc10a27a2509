"""A project's configuration as one document, which can be kept in a repository and applied to any project."""
