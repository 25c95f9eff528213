"""Per-warp IR to LLVM's text, and that to machine code."""
