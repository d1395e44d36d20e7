"""Figures for a paper, drawn with Matplotlib."""
