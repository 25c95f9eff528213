"""Arrays in device memory. Internal: the public names are those of the `softwarp` package."""
