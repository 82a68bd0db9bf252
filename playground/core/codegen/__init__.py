"""Turns a plan into source code for the GPUs. None of this needs one."""
