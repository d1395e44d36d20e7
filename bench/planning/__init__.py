"""From an experiment to its cells. All input is checked here, before any training."""
