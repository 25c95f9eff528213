"""From source to modules and programs, through Clang and the cache."""
