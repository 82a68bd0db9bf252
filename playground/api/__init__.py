"""The Python interface, and the way from a SOURCE to a running engine."""
