"""Small HSAIL kernels."""

import numpy as np

import softwarp as sw

EXTENSIONS = "".join(
    f'extension "{name}";' for name in ("IMAGE", "amd:gcn", "amd:mipmap", "amd:dg")
)


def text(body, parameters="", declarations="", *, head="", kind="$full:$large:$default"):
    """`$d0` (or in the small model `$s9`) is the address of 64 bytes for this work-item's results,
    and `$s0` is its flat id."""
    if "small" in kind:
        first, start = "u32", "ld_kernarg_u32 $s9, [%out]; mad_u32 $s9, $s0, 64, $s9;"
    else:
        first = "u64"
        start = "ld_kernarg_u64 $d0, [%out]; cvt_u64_u32 $d1, $s0; mad_u64 $d0, $d1, 64, $d0;"
    return (
        f"module &m:1:0:{kind}; {EXTENSIONS} {declarations}\n"
        f"prog kernel &k(kernarg_{first} %out{', ' * bool(parameters)}{parameters}) {{ {head}\n"
        f"workitemflatabsid_u32 $s0; {start}\n{body}\n}};"
    )


def load(*parts, **options):
    return sw.load(text(*parts, **options).encode())


def run(kernel, *args, grid=1, block=64, dtype=np.uint32, **options):
    """A row of results for each work-item."""
    kernel = kernel["k"] if isinstance(kernel, sw.Module) else kernel
    count = (
        np.prod(grid.sizes) if isinstance(grid, sw.WorkItems) else np.prod(grid) * np.prod(block)
    )
    out = np.zeros((count, 64), np.uint8)
    kernel.launch(grid, block, out, *args, **{"timeout": 60} | options)
    return out.view(dtype)


def results(*registers, at="$d0"):
    """Stores them as the first words of the row."""
    return "".join(f"st_global_u32 {r}, [{at}+{4 * i}];" for i, r in enumerate(registers))
