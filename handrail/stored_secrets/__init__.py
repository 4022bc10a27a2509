"""Looks after what `handoffs.encryption` has encrypted: finds what cannot be read, and rotates the key."""
