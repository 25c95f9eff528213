"""Facts about a function that passes rely on."""
