"""libcurand: the interface for the host."""
