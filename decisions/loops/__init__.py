"""Find loops: handoffs and tool calls that repeat while the work does not advance."""
