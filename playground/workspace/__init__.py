"""The window's model, with no GUI: the engine on its own thread, and what the user has open."""
