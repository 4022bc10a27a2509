"""Sending one delivery: by mail, to a chat channel or to a webhook."""
