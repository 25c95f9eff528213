"""Fills of memory."""

from softwarp.standins.cuda import raw
from softwarp.standins.cuda.api import Quadruple, Triple, UInt
from softwarp.standins.cuda.entries.copies import transfer
from softwarp.standins.cuda.work import Box, Fill, Work


def _fills(size: int, name: str, rows: str) -> None:
    @transfer(
        f"cuMemsetD{8 * size}_v2 {name}", f"cuMemsetD{8 * size}Async {name and name + 'Async'}"
    )
    def fill(target: int, value: UInt, count: int) -> Work:
        return Fill(Box(target), value, size, (count, 1, 1))

    @transfer(
        f"cuMemsetD2D{8 * size}_v2 {rows}", f"cuMemsetD2D{8 * size}Async {rows and rows + 'Async'}"
    )
    def fill_rows(target: int, pitch: int, value: UInt, width: int, height: int) -> Work:
        return Fill(Box(target, pitch), value, size, (width, height, 1))


_fills(1, "cudaMemset", "cudaMemset2D")
_fills(2, "", "")
_fills(4, "", "")


@transfer("cudaMemset3D", "cudaMemset3DAsync")
def fill_volume(target: Quadruple, value: UInt, extent: Triple) -> Work:
    address, pitch, _, rows = raw.get(target, "P3N")
    width, height, depth = raw.get(extent, "3N")
    return Fill(Box(address, pitch, rows), value, 1, (width, height, depth))
