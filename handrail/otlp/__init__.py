"""The `/v1/traces` endpoint, which turns OpenTelemetry spans into observed handoffs."""
