"""Reading one span, whichever convention it follows."""
