"""What each kind of mail and chat message says."""
