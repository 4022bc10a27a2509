"""The Slack app: it posts cards, keeps those messages up to date, and takes verdicts from linked people."""
