"""The release, which saved files record."""

__version__ = "2.0.0"
