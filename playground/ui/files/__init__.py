"""The File menu: opening, saving, recording, and resuming from the autosave."""
