"""Ways to look at a running loop: spectra, measures, gain, and sheets of variations."""
