"""Turning OpenTelemetry spans into observed handoffs. The app's label is `otlp`."""
