"""What particular clients need beyond the driver, one file for each."""
