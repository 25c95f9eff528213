"""The PTX front end: text to per-thread IR, one kernel at a time."""
