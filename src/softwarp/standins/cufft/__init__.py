"""libcufft."""
