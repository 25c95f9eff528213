"""Seeded random kernels, judged by the same source compiled for the host."""
