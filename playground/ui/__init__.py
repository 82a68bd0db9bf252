"""The window: drawing and input. `window.py` runs it, and `feature.py` says what each of `features/` is."""
