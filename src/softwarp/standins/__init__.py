"""Other vendors' C interfaces: one folder and one descriptor for each library, on one bridge."""
