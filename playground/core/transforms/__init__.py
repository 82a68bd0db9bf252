"""Functions that turn a `System`, or some of its graphs, into another."""
