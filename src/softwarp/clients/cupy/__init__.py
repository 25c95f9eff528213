"""CuPy. Three of its modules hold NVIDIA's static runtime, so they are rebuilt from source."""
