"""What kernels, the native code and the two processes agree on. Each number is written once."""
