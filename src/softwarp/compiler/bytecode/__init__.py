"""Writes per-thread IR in the form that the interpreter runs."""
