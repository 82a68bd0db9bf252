"""The CUDA back end: a renderer that writes C++, and a runtime that compiles and launches it."""
