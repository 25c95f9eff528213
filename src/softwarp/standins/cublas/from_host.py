"""cuBLASXt: level 3 on memory of the host or of any device. Each call blocks."""

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import ENTRIES, Entry, Spelt, entry
from softwarp.standins.cublas import handles
from softwarp.standins.cublas.calls import Call, Variant, require
from softwarp.standins.cuda.allocations import containing
from softwarp.standins.cuda.machine import finish_all, machine
from softwarp.standins.routines.parameters import Int, IntOut
from softwarp.standins.routines.routine import Ref

_FUNCTIONS = re.compile(r"cublas([SDCZ](gemm|symm|hemm|(syr|her)(k|2k|kx)|trsm|trmm))(_v2)?_64")


class Context(handles.Context):
    SPELT = Spelt("cublasXtHandle_t")
    tile = 1024  # which changes nothing


class StagedCall(Call):
    def rows(
        self, address: int, width: int, height: int, pitch: int, alignment: int,
        writes: bool = False, stride: int = 0, listed: bool = False,
    ) -> Ref:  # fmt: skip
        require(width >= 0 and height >= 0 and (address or not width * height))
        region, size = containing(address), (pitch * (height - 1) + width) * bool(width * height)
        if region and region.device == self.context.device:
            return super().rows(address, width, height, pitch, alignment, writes)
        place, real = self.scratch(size), machine().backend.arena.opened(address)
        self.helper("copy", place, real, size)
        self._results = [*self._results, *[(real, place, size)] * writes]
        return place


def _perform(build: Callable[..., None], variant: Variant, context: Context, *args: int) -> None:
    call = StagedCall(variant, context)
    call.blocks = True
    build(call, *args)
    finish_all()
    call.finish()


for _match in filter(None, map(_FUNCTIONS.fullmatch, [*ENTRIES])):
    _name, _plain = f"cublasXt{_match[1]}", ENTRIES[_match[0]]
    assert isinstance(_plain.function, partial)
    _build, _variant = _plain.function.args
    ENTRIES[_name] = Entry(
        partial(_perform, _build, _variant._replace(name=_name)),
        {**_plain.kinds, "handle": Context},
        fields={**_plain.fields, "I": "size_t"},
    )


@entry("cublasXtCreate")
def create(out: Annotated[int, Spelt("cublasXtHandle_t *")]) -> None:
    Context().publish(out)


@entry("cublasXtDestroy")
def destroy(handle: Context) -> None:
    handle.destroy()


@entry("cublasXtDeviceSelect")
def select_devices(handle: Context, count: Int, devices: IntOut) -> None:
    require(count > 0 and {*raw.get(devices, f"{count}i")} <= {*range(len(machine().gpus))})


@entry("cublasXtSetBlockDim")
def set_tile(handle: Context, size: Int) -> None:
    require(size > 0)
    handle.tile = size


@entry("cublasXtGetBlockDim")
def get_tile(handle: Context, out: IntOut) -> None:
    raw.put(out, "i", handle.tile)
