"""The Presets menu: the selector, the library of thumbnails, mutation and demo mode."""
