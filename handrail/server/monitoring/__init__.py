"""Monitoring for operators: the health check, metrics and outage logs."""
