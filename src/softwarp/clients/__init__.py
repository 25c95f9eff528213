"""One adapter for each framework or tool that needs one."""
