"""What the host code that a CUDA compiler writes tells the runtime before `main`."""

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import entry
from softwarp.standins.cuda.core import check, native
from softwarp.standins.cuda.fatbins import images_at, registered, wrapped_at
from softwarp.standins.cuda.libraries import Library, registered_functions
from softwarp.standins.cuda.status import Status, require

_variables: dict[int, tuple[Library, str]] = {}  # by the address of the host's twin
_managed: dict[Library, list[tuple[int, str]]] = {}  # with the host's pointer to each


@entry("__cudaRegisterFatBinary", bare=True)
def register_library(wrapper: int) -> int:
    """Nothing is read before a kernel or a variable is used."""
    units = wrapped_at(wrapper)
    library = Library(lambda: [i for unit in units for i in images_at(unit)], "the program")
    registered[library.handle] = units
    return library.handle


@entry("__cudaRegisterFatBinaryEnd __cudaRegisterHostVar", bare=True)
def end_registration() -> None:
    """There is nothing to finish."""


@entry("__cudaUnregisterFatBinary", bare=True)
def unregister_library(library: Library) -> None:
    """Managed variables stay, since destructors may still use them."""
    for address in [
        a for a, function in registered_functions.copy().items() if function.library is library
    ]:
        del registered_functions[address]
    for address in [a for a, (owner, _) in _variables.copy().items() if owner is library]:
        del _variables[address]
    registered.pop(library.handle, None)
    native().forget()
    if library not in _managed:
        library.destroy()


@entry("__cudaRegisterFunction", bare=True)
def register_function(library: Library, stub: int, device_function: int, name: int) -> None:
    registered_functions[stub] = library.function(raw.get_text(name))


@entry("__cudaRegisterVar", bare=True)
def register_variable(library: Library, twin: int, device_address: int, name: int) -> None:
    _variables[twin] = library, raw.get_text(name)


@entry("__cudaRegisterManagedVar", bare=True)
def register_managed(library: Library, pointer: int, device_address: int, name: int) -> None:
    _managed.setdefault(library, []).append((pointer, raw.get_text(name)))


@entry("__cudaInitModule", bare=True)
def initialise_managed(library: Library) -> int:
    """Called before the host first uses a managed variable."""
    check(native().prepare_runtime())
    for pointer, name in _managed.get(library, ()):
        address = library.variable(name)[0]
        _variables[address] = library, name
        raw.put(pointer, "P", address)
    return True


@entry("softwarpFindSymbol")
def find_symbol(symbol: int, out: int) -> None:
    require(symbol in _variables, Status.INVALID_SYMBOL)
    library, name = _variables[symbol]
    address, variable = library.variable(name, Status.INVALID_SYMBOL)
    raw.put(out, "PN", address, variable["size"])
