"""The window's model, with no GUI. `workspace.py` holds its parts, and `part.py` says what a part is."""
