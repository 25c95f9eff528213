"""Memory, streams, events and launches of the virtual GPU, with no vendor's names."""
