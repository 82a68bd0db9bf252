"""Keyframes and commands over time: rewind, takes and autosave."""
