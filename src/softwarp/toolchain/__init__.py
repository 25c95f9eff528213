"""Drives Clang and the linker of the ziglang wheel. Nothing is written to disk."""
