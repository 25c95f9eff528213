"""What runs inside a program under `softwarp debug`."""
