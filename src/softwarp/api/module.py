"""Modules and their kernels."""

import math
import numbers
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, SupportsIndex

from numpy.typing import DTypeLike

from softwarp.abi.protocol import KernelManifest
from softwarp.api import names
from softwarp.api.arguments import Arguments
from softwarp.arrays.array import DeviceArray, view
from softwarp.arrays.strided import ShapeLike
from softwarp.devices.backend import Backend, Configuration, LoadedKernel, Triple
from softwarp.devices.limits import check_configuration
from softwarp.errors import LaunchError
from softwarp.loading.binary import Binary
from softwarp.targets import Target

Extent = SupportsIndex | Sequence[SupportsIndex]
_PLAIN_NUMBERS = re.compile(r"[\d(), .]*(None\))?")


class WorkItems:
    """A grid by its threads and not its blocks. HSAIL's last blocks may then be partial."""

    def __init__(self, *sizes: SupportsIndex) -> None:
        self.sizes = sizes

    def __repr__(self) -> str:
        return f"softwarp.WorkItems({', '.join(map(repr, self.sizes))})"


class Kernel:
    """Something that can be launched. Got from a module by name."""

    def __init__(
        self, backend: Backend, manifest: KernelManifest, loaded: LoadedKernel, target: Target
    ) -> None:
        self._target = target
        self._backend, self._manifest, self._loaded = backend, manifest, loaded
        self._last = "", Configuration((0, 0, 0), (0, 0, 0))  # which need not be checked again

    @property
    def name(self) -> str:
        """The symbol."""
        return self._manifest["name"]

    def launch(
        self,
        grid: Extent | WorkItems,
        block: Extent,
        *args: object,
        shared: int = 0,
        timeout: float | None = None,
    ) -> None:
        """Run `grid` blocks of `block` threads, and return when they are done.

        `shared` is each block's dynamic shared memory in bytes, and `timeout` is in seconds.
        """
        spelling, (last, configuration) = repr((grid, block, shared, timeout)), self._last
        if spelling != last:
            configuration = _configuration(
                grid, block, _integer("shared", shared), _seconds(timeout)
            )
            check_configuration(self._manifest, configuration, self._target)
            if _PLAIN_NUMBERS.fullmatch(spelling):
                self._last = spelling, configuration
        arguments = Arguments(self._backend, self._manifest, args, configuration.shared)
        if arguments.shared != configuration.shared:
            configuration = configuration._replace(shared=arguments.shared)
            check_configuration(self._manifest, configuration, self._target)
        self._loaded.launch(configuration, arguments.packed)
        arguments.copy_back()

    def __getitem__(self, configuration: tuple[Any, ...]) -> Callable[..., None]:
        """`kernel[grid, block]` or `kernel[grid, block, 0, shared]`, as Numba spells it."""
        if not (isinstance(configuration, tuple) and 2 <= len(configuration) <= 4):
            raise LaunchError("write kernel[grid, block] or kernel[grid, block, 0, shared]")
        grid, block, stream, shared = (*configuration, 0, 0)[:4]
        if stream not in (0, None):
            raise LaunchError("the third value in brackets is the stream, which must be 0")
        return partial(self.launch, grid, block, shared=shared)

    def __call__(self, *args: object) -> None:
        raise LaunchError(f"give `{self.name}` a grid and a block: kernel[grid, block](...)")

    def __repr__(self) -> str:
        types = ", ".join(parameter["type"] for parameter in self._manifest["parameters"])
        return f"<softwarp.Kernel {self.name}({types})>"


class Module:
    """Loaded GPU code, with its own copy of its variables. Kernels are compiled when launched."""

    def __init__(self, backend: Backend, binary: Binary) -> None:
        self._backend, self._binary = backend, binary
        self._loaded = backend.load(binary)
        self._kernels: dict[str, Kernel] = {}

    @property
    def kernels(self) -> list[str]:
        """The symbols of the kernels, in the module's order."""
        return list(self._binary.manifest["kernels"])

    def __getitem__(self, name: str) -> Kernel:
        """By its symbol, or by a C++ name that only one kernel has."""
        if not isinstance(name, str):
            raise LaunchError(f"a kernel's name is a string, not {name!r}")
        if name not in self._kernels:
            symbol = self._symbol(name)
            if symbol not in self._kernels:
                manifest = self._binary.kernel(symbol)
                self._kernels[symbol] = Kernel(
                    self._backend, manifest, self._loaded.kernel(manifest), self._binary.target
                )
            self._kernels[name] = self._kernels[symbol]
        return self._kernels[name]

    def _symbol(self, name: str) -> str:
        binary, manifest = self._binary, self._binary.manifest
        if name in manifest["kernels"]:
            return name
        kernels = {symbol: binary.demangled[symbol] for symbol in manifest["kernels"]}
        found = names.matching(name, kernels)
        if len(found) == 1:
            return found[0]
        if found:
            choices = ", ".join(f"`{kernels[symbol]}`" for symbol in found)
            raise LaunchError(f"`{name}` is ambiguous in {binary.name}: {choices}")
        if name in manifest["functions"] or names.matching(name, binary.demangled):
            raise LaunchError(
                f"`{name}` in {binary.name} is a device function, which only device code can call."
                " Only a kernel can be launched"
            )
        raise LaunchError(f"{binary.name} has no kernel `{name}`{names.suggestion(name, kernels)}")

    @property
    def variables(self) -> list[str]:
        """The symbols of the global and constant variables."""
        return list(self._binary.variables)

    def variable(
        self, name: str, dtype: DTypeLike | None = None, shape: ShapeLike | None = None
    ) -> DeviceArray:
        """An array that is the variable's own memory, with `get` and `set`.

        The dtype is the declared one unless given; compilers declare most arrays as bytes.
        """
        variables = self._binary.variables
        known = {symbol: variable["demangled"] for symbol, variable in variables.items()}
        found = [name] if name in known else names.matching(str(name), known)
        if len(found) != 1:
            problem = (
                f"is ambiguous: {', '.join(found)}"
                if found
                else f"is no variable{names.suggestion(str(name), known)}"
            )
            raise LaunchError(f"`{name}` in {self._binary.name} {problem}")
        variable = variables[found[0]]
        element = _declared_dtype(variable["type"]) if dtype is None else dtype
        return view(
            self._backend, *self._loaded.variable(found[0]), variable["size"], element, shape
        )

    def function_handle(self, name: str) -> int:
        """What HSAIL's `icall` takes to call this indirect function."""
        handles = self._binary.manifest.get("handles", {})
        if not isinstance(name, str) or name not in handles:
            near = names.suggestion(str(name), {known: known for known in handles})
            raise LaunchError(f"{self._binary.name} has no indirect function `{name}`{near}")
        return handles[name]

    def __contains__(self, name: object) -> bool:
        try:
            return isinstance(name, str) and bool(self._symbol(name))
        except LaunchError:
            return False

    def __iter__(self) -> Iterator[str]:
        return iter(self.kernels)

    def __repr__(self) -> str:
        return f"<softwarp.Module {self._binary.name} with {len(self.kernels)} kernels>"


def _declared_dtype(type_: str) -> str:
    """A type that NumPy lacks is given as bytes."""
    match = re.fullmatch(r"([usfb])(8|16|32|64)", type_)
    return f"{match[1].translate(str.maketrans('sb', 'iu'))}{int(match[2]) // 8}" if match else "u1"


def _integer(what: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise LaunchError(f"`{what}` takes integers, not {value!r}") from None


def _triple(what: str, extent: Any) -> Triple:
    if not isinstance(extent, tuple | list):
        return _integer(what, extent), 1, 1
    if not 1 <= len(extent) <= 3:
        raise LaunchError(f"`{what}` has from one to three sizes, not {len(extent)}")
    x, y, z = (_integer(what, size) for size in (*extent, 1, 1)[:3])
    return x, y, z


def _configuration(
    grid: Extent | WorkItems, block: Extent, shared: int, timeout: float | None
) -> Configuration:
    extent = grid.sizes if isinstance(grid, WorkItems) else grid
    counts, sizes = _triple("grid", extent), _triple("block", block)
    dimensions = max(len(each) if isinstance(each, tuple | list) else 1 for each in (extent, block))
    if not isinstance(grid, WorkItems):
        return Configuration(counts, sizes, shared, timeout, None, dimensions)
    x, y, z = (-(-count // max(size, 1)) for count, size in zip(counts, sizes, strict=True))
    return Configuration((x, y, z), sizes, shared, timeout, counts, dimensions)


def _seconds(timeout: object) -> float | None:
    if timeout is None:
        return None
    if not isinstance(timeout, numbers.Real) or math.isnan(timeout) or timeout <= 0:
        raise LaunchError(f"`timeout` is a positive number of seconds, not {timeout!r}")
    return float(timeout)
