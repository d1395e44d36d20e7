"""Fingerprints: fixed-length vectors that describe a window, and models of them."""
