"""The constants by which the compiler trades compile time for speed, or guesses what is faster.

None can change a result.
"""

LARGEST_CLONED = 6_000  # instructions in the program: a second copy doubles the compile time
