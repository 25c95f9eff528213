"""Every error that softwarp raises on purpose."""

from typing import Any


class Error(Exception):
    """The base of all of softwarp's errors."""


class LoadError(Error):
    """Malformed or unsupported input. The message names the file, the place and the cause."""


class NoPortableCode(LoadError):
    """Internal: the input holds only machine code for a real GPU."""


class WrongArchitecture(LoadError):
    """Internal: a fatbin has no version for the GPU that SOFTWARP_ARCH names."""


class CompileError(Error):
    """Code that could not be compiled. The message carries the compiler's diagnostics."""


class RefusedSource(CompileError):
    """Internal: Clang has found errors in a source, which another compiler may not."""


class LaunchError(Error):
    """An unknown kernel, wrong arguments, or a shape beyond the device's limits."""


class TooManyRegisters(LaunchError):
    """Internal: a block's threads need more registers than a multiprocessor has."""


class KernelFault(Error):
    """A kernel stopped early: an illegal address, a trap, a stack overflow or a deadlock."""

    def __init__(
        self, message: str, kernel: str | None = None, block: tuple[int, int, int] | None = None
    ) -> None:
        super().__init__(message)
        self.kernel = kernel
        self.block = block
        self._fault: Any = None  # which one, for the stand-in driver


class KernelTimeout(KernelFault):
    """A kernel ran for longer than the launch's `timeout`."""


class OutOfMemory(Error, MemoryError):
    """An allocation does not fit in the device's memory."""


class NoAddressSpace(OutOfMemory):
    """Internal: the process may not reserve the addresses that the device needs."""


class DeviceError(Error):
    """A real GPU cannot be used: it has no driver, or an earlier kernel has failed on it."""


class ArrayError(Error, ValueError):
    """A shape, type or value that a device array cannot take."""


class ArrayIndexError(ArrayError, IndexError):
    """An index that is out of range, or of a kind that device arrays do not take."""


class ArrayTypeError(ArrayError, TypeError):
    """An operation that these types do not have."""


class UnknownTypeError(ArrayTypeError, LookupError):
    """A name, code or dtype that is not in `softwarp.types`."""


class DebuggerError(Error):
    """A command or an expression that the debugger cannot follow."""


class SettingsError(Error, ValueError):
    """A `SOFTWARP_*` environment variable or an option has a value that is not allowed."""


class WriteError(Error, OSError):
    """A file cannot be written."""
