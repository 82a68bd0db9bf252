"""Functions from a `System`, or from its graphs, to another."""
