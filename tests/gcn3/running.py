"""Kernels from a few lines of assembly."""

import numpy as np

import softwarp as sw
from softwarp.building.clang import Source
from softwarp.building.for_gcn3 import assemble

# s[0:3] is the private segment, s[4:5] the queue, s[8:9] and s[10:11] the arguments, s12 the block.
# v0 is the thread, v[2:3] and v[4:5] the two arguments plus 4 * v0, and v1 is 4 * v0.
TEMPLATE = """
.amdgcn_target "amdgcn-amd-amdhsa--gfx803"
.globl k
.p2align 8
.type k,@function
k:
s_mov_b32 s12, s8
s_load_dwordx4 s[8:11], s[6:7], 0
v_lshlrev_b32 v1, 2, v0
v_mov_b32 v3, s9
v_add_u32 v2, vcc, s8, v1
v_addc_u32 v3, vcc, 0, v3, vcc
v_mov_b32 v5, s11
v_add_u32 v4, vcc, s10, v1
v_addc_u32 v5, vcc, 0, v5, vcc
{body}
s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
{settings}
.end_amdhsa_kernel
"""
SETTINGS = {
    "user_sgpr_private_segment_buffer": 1, "user_sgpr_queue_ptr": 1, "user_sgpr_kernarg_segment_ptr": 1,
    "next_free_vgpr": 64, "next_free_sgpr": 64, "group_segment_fixed_size": 8192,
    "private_segment_fixed_size": 64, "float_denorm_mode_32": 3,
}  # fmt: skip
LANES = np.arange(64)


def source(body, **settings):
    lines = "\n".join(f".amdhsa_{name} {value}" for name, value in (SETTINGS | settings).items())
    return TEMPLATE.format(body=body.replace(";", "\n"), settings=lines)


def built(body, **settings):
    return assemble(Source("test.s", source(body, **settings).encode()), None)


def load(body, **settings):
    return sw.load(built(body, **settings))["k"]


def run(body, data=None, results=("v10",), grid=1, block=64, **settings):
    """The final values of these registers, in every lane. `data` is changed in place."""
    stores = "".join(
        f"v_mov_b32 v63, {name}; flat_store_dword v[2:3], v63; v_add_u32 v2, vcc, {4 * block}, v2; v_addc_u32 v3, vcc, 0, v3, vcc;"
        for name in results
    )
    out = np.zeros((len(results), block), np.uint32)
    kernel = load(f"{body}; s_mov_b64 exec, -1; {stores}", **settings)
    kernel.launch(grid, block, out, np.zeros(1) if data is None else data, timeout=30)
    return out[0] if len(results) == 1 else out


def assert_equal(found, expected):
    wrapped = np.array(
        np.broadcast_to(np.array(expected, object), np.shape(found)) % 2**32, np.uint32
    )
    np.testing.assert_array_equal(found, wrapped)
