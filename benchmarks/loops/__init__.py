"""Races any preset against PyTorch, with no twin written by hand: ordinary, built-in and generated loops."""
