"""Parameter sweeps: their axes, batches, workers and pictures."""
