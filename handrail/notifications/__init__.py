"""Sends mail, chat messages and webhooks for the events in each project's log."""
