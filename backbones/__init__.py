"""Networks from a batch of windows to features."""
