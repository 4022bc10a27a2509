"""What the Slack app's messages and forms show."""
