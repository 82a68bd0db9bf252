"""The preset language: text in, typed graph out."""
