"""What the libraries that compute have in common: their calls become routines of the core."""
