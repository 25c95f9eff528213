"""What IPython calls."""

import sys
from typing import Any

from softwarp.notebooks.activation import activate
from softwarp.notebooks.cells import CellError, run_cell


def cuda(line: str, cell: str) -> None:
    """Builds this cell as CUDA C++, and runs it on the virtual GPU.

    %%cuda [--check [--only KINDS] [--suppress FILE] | --profile] [FLAGS] [-- ARGUMENTS]

    FLAGS are those of `softwarp run`, and nvcc's.
    """
    from IPython.display import display

    shown, status = run_cell(line, cell)
    if shown is not None:
        display(shown)
    if status:
        how = f"signal {-status}" if status < 0 else f"status {status}"
        raise CellError(f"the cell ended with {how}")


def load(shell: Any) -> None:
    shell.register_magic_function(cuda, "cell")
    if too_early := activate():
        advice = "Restart the kernel, and run `%load_ext softwarp` first. `%%cuda` works already"
        cause = f"what was loaded before it cannot use the virtual GPU: {', '.join(too_early)}"
        print(f"softwarp: {cause}. {advice}", file=sys.stderr)
