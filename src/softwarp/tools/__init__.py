"""The checks and the profiler at run time, and their reports."""
