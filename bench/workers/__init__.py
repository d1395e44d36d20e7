"""Run trials in other processes, and show how far they are."""
