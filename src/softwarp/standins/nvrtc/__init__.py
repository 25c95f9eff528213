"""NVIDIA's compiler library."""
