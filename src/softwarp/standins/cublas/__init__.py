"""libcublas, on OpenBLAS."""
