"""Captures from files."""
