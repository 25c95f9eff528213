"""Memory, code and launches. It runs in users' processes, so it needs only the standard library.

Internal: the public names are those of the `softwarp` package itself.
"""
