"""The rarer allocations and fills. The usual ones are native."""

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import Quadruple, Triple, UInt, entry
from softwarp.standins.cuda.core import call
from softwarp.standins.cuda.entries.copies import transfer
from softwarp.standins.cuda.status import Status, require
from softwarp.standins.cuda.work import Box, Transfer, fill_of


@entry("cudaMalloc3D")
def allocate_volume(out: int, extent: Triple) -> None:
    width, height, depth = raw.get(extent, "3N")
    require(out)
    require(height * depth < 2**64, Status.OUT_OF_MEMORY)
    call("cuMemAllocPitch_v2", out, out + 8, width, height * depth, 4)
    raw.put(out + 16, "2N", width, height)


def _row_fills(size: int, blocking: str, in_stream: str) -> None:
    @transfer(blocking, in_stream)
    def fill_rows(target: int, pitch: int, value: UInt, width: int, height: int) -> Transfer:
        return fill_of(Box(target, pitch), value, size, (width, height, 1))


_row_fills(2, "cuMemsetD2D16_v2", "cuMemsetD2D16Async")
_row_fills(4, "cuMemsetD2D32_v2", "cuMemsetD2D32Async")


@transfer("cudaMemset3D", "cudaMemset3DAsync")
def fill_volume(target: Quadruple, value: UInt, extent: Triple) -> Transfer:
    address, pitch, _, rows = raw.get(target, "P3N")
    width, height, depth = raw.get(extent, "3N")
    return fill_of(Box(address, pitch, rows), value, 1, (width, height, depth))
