"""Per-thread IR to vectorised machine code. `pipeline.PASSES` lists the way."""
