"""PyTorch. Its wheels have no PTX, so its operators run their CPU kernels on device memory."""
