"""Find loops by counting a task's handoffs."""
