"""Devices, modules, kernels and their arguments. Their public names are those of `softwarp`."""
