"""The administration views and their forms."""
