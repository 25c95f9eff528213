"""What is particular to Linux: its loader, its memory, its files and its signals."""
