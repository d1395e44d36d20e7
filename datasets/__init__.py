"""Produce captures, from simulators and readers, and split them."""
