"""NVIDIA's linker library."""
