"""What every stand-in library is made of: generated C that takes each call to a Python function."""
