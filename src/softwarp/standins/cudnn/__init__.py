"""libcudnn, which only lets programs load, and names what they call."""
