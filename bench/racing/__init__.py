"""`bench speed`: our training beside a textbook loop."""
