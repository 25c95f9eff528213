"""Code objects for AMD's GPUs."""

from softwarp.toolchain import zig

TARGET, CHIP = "amdgcn-amd-amdhsa", "gfx803"


def link(*objects: bytes) -> bytes:
    return zig.run("ld.lld", ["-shared", "--no-undefined", "--threads=1", *objects, "-o", "-"])
