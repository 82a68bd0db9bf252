"""Gradients through many steps of a loop, and fitting by them."""
