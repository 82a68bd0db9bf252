"""The release, which saved files record."""

__version__ = "1.0.0"
