"""Blind receivers. Each rebuilds the ideal signal, and measures how a window departs from it."""
