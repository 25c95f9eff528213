"""A kernel and its callees to per-thread IR."""

from softwarp.abi.kernels import align_up
from softwarp.hsail import entries as e
from softwarp.hsail.body import Body
from softwarp.hsail.enumerations import WAVESIZE
from softwarp.hsail.instructions import addresses, dispatch, translate_instruction
from softwarp.hsail.instructions.exceptions import Policy
from softwarp.hsail.kernel import Kernel
from softwarp.hsail.printer import print_entry
from softwarp.ir import Function, Program, Site
from softwarp.ir.nodes import SourceLine

DYNAMIC_ALIGNMENT = 16


def translate(kernel: Kernel) -> Program:
    policy = Policy(kernel)
    first, *callees = (_function(Body(kernel, owner), policy) for owner in kernel.executables)
    first.frame_size, first.frame_align = kernel.private.size, kernel.private.align
    return Program(
        first, {callee.name: callee for callee in callees}, warp_size=WAVESIZE,
        argument_size=kernel.arguments.size, implicit=kernel.implicit,
        shared_size=align_up(kernel.group.size, DYNAMIC_ALIGNMENT),
        shared_variables=kernel.group.variables,
    )  # fmt: skip


def _function(body: Body, policy: Policy) -> Function:
    b, kernel, owner = body.b, body.kernel, body.owner
    module = kernel.linked.home[owner]
    if owner.is_kernel:
        dispatch.retire_beyond_the_grid(b, kernel)
        addresses.check_small_data(b, kernel)
        policy.reset(b)
    source = _line_before(module, owner)
    for entry in owner.body:
        if isinstance(entry, e.Location):
            source = SourceLine(entry.file, entry.line)
        elif isinstance(entry, e.Label):
            b.jump(body.block(entry))
            b.block = body.block(entry)
        elif isinstance(entry, e.Instruction):
            b.site = Site(module.file, entry.place, print_entry(entry, module.header.model), source)
            translate_instruction(body, policy, entry)
    body.leave()
    body.function.frame_size, body.function.frame_align = body.frame.size, body.frame.align
    return body.function


def _line_before(module: e.Module, owner: e.Executable) -> SourceLine | None:
    found = None
    for entry in module.walk():
        if entry is owner:
            break
        if isinstance(entry, e.Location):
            found = SourceLine(entry.file, entry.line)
    return found
