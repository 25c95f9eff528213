"""The functions of the driver API and the runtime API, side by side, one file for each topic."""
