"""The running simulation: its state, the commands that change it, and the thread that steps it."""
