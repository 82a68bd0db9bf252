"""A family of runs: its axes, batches, workers and pictures."""
