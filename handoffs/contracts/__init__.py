"""Contracts say what a handoff on a route must contain. Parsing and checking one needs no database."""
