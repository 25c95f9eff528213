"""How kernels ask for launches, copies and fills, which the driver does after their grid."""

import struct

PREFIX = "__cudaCDP2"  # of the functions that nvcc calls for these
COUNT, REQUESTS = "softwarp_request_count", "softwarp_requests"  # variables of the module
MOST_REQUESTS, REQUEST_SIZE = 8192, 4096 + 64
# The kernel's address, its stream, grid, block and dynamic shared memory. Its arguments follow.
HEAD = struct.Struct("<QQ3I3II20x")
# In place of a kernel. Their arguments are the target, the source or the value, and the size.
COPY, FILL = 1, 2
TRANSFER = struct.Struct("<3Q")
NEVER_LAUNCHED, TAIL_STREAM = 2**64 - 1, 3
