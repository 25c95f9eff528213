"""For Numba, which has no setting that turns on line information alone."""

import functools
import sys
from typing import Any


@functools.cache
def _keep_lines(dispatcher: Any) -> None:
    compile_cuda = dispatcher.compile_cuda

    @functools.wraps(compile_cuda)
    def with_lines(*args: Any, **options: Any) -> Any:
        return compile_cuda(*args, **options | {"lineinfo": not options.get("debug")})

    dispatcher.compile_cuda = with_lines


def keep_lines() -> None:
    """Numba asks for the device before it compiles anything, and that leads here."""
    if hasattr(dispatcher := sys.modules.get("numba.cuda.dispatcher"), "compile_cuda"):
        _keep_lines(dispatcher)
