"""Reports on a period: each action with who approved it, the time to a verdict, and a weekly mail."""
