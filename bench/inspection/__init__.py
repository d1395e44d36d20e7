"""What a dataset holds, and what would mislead."""
