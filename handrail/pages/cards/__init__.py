"""What each kind of card shows."""
