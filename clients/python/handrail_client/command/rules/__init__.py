"""Which tool calls are held. The rules are written as Claude Code's permission rules are."""
