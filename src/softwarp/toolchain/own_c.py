"""The text of softwarp's own C, as one unit with the definitions that it shares with Python."""

from pathlib import Path
from types import ModuleType

from softwarp.abi import core, images, kernels, routines, tools
from softwarp.abi.records import c_definitions

PACKAGE = Path(__file__).parents[1]


def unit_of(folders: list[str], *shared: ModuleType) -> str:
    """It includes every C file in these folders of the package."""
    files = (path for folder in folders for path in sorted((PACKAGE / folder).glob("*.c")))
    includes = (f'#include "{path.relative_to(PACKAGE)}"' for path in files)
    return "\n".join(
        [*c_definitions(kernels, images, tools, core, routines, *shared), *includes, ""]
    )
