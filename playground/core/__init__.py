"""The language and the compiler. They need only NumPy and cmap, so they also run in a browser."""
