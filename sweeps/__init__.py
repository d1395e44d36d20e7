"""Experiments, and the Optuna studies of their cells."""
