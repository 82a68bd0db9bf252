"""The intermediate representation: a typed graph of a few dozen operations."""
