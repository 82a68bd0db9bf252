"""Our own file formats, and the importers of other tools' patterns."""
