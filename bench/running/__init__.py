"""Train what a store lacks: plain cells, sweeps, and single trials again."""
