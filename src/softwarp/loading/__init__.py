"""Modules as bytes, and all that the compiling process makes of them, through the cache."""
