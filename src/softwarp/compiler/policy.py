"""The constants by which the compiler trades compile time for speed, or guesses what is faster.

None can change a result. Sizes count the operations of the IR.
"""

# The sizes up to which a program gets more code, for the sake of speed.
LARGEST_WIDE = 1_500  # vectors of 64 lanes
LARGEST_UNMASKED_WAVE = 2_000  # a second body for machine code
LARGEST_SPECULATING = 2_500  # fast paths for divisions and for irregular accesses
LARGEST_WITH_OWN_ACCESSES = 3_000  # generic and local accesses in line
LARGEST_CLONED = 6_000  # a copy for full warps, which doubles the compile time

# Inlining.
TRIVIAL_CALLEE = 24  # no larger than the code that would call it
INLINING_BUDGET = 6_000  # LLVM's time grows faster than a function's size beyond this
WAITING_BUDGET = 60_000  # a callee that waits is far slower if it is not inlined
INLINING_GROWTH = 8_000  # what further copies of callees may add to the whole program

# LLVM's time grows faster than a program's operations, and than its blocks times its variables.
MOST_OPTIMISED_OPERATIONS = 20_000
MOST_OPTIMISED_JOINS = 400_000

# The first guess at a layout. Where it is in doubt, the runtime measures its rivals.
ASSUMED_ROUNDS = 8  # of each loop
OPERATIONS_PER_GATHER = 14  # with fewer, scalar code is the faster
OPERATIONS_PER_STRIDED = 8
FEW_ROWS = 4  # in a warp
RIVAL_WIDTHS = (1, 8, 64)

LONGEST_FLATTENED_ARM = 10
MOST_RESTORED_REGISTERS = 96  # of the CPU's size; beyond that, vectors stay in their frames
SHORTEST_RUN = 8  # lanes that turn out to lie side by side; with fewer, a gather is as fast
LONGEST_QUEUE = 20  # beyond this the CPU no longer overlaps one piece's work with the next's
BLOCKS_AHEAD, ROUNDS_AHEAD, BYTES_AHEAD = 3, 4, 4096  # how far memory is prefetched
