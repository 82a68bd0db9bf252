"""What is measured of a running loop: spectra, readouts and gain."""
