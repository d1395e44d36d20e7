"""Captures from models of transmitters."""
