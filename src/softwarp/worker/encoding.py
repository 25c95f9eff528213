"""From a program's IR to bytecode."""

from softwarp.abi.protocol import CodeManifest
from softwarp.abi.requests import Encode
from softwarp.compiler.bytecode.pipeline import encode_program
from softwarp.compiler.bytecode.program import Bytecode
from softwarp.compiler.options import Compilation, Optimisation, Target
from softwarp.ir import Program
from softwarp.worker.compilations import communicates, manifest_of, options_of, turned_off


def _target(request: Encode) -> Target:
    """It matters only to the width of instrumented warps, and importing LLVM takes a while."""
    if not request.variant.is_traced or Optimisation.RESHAPE_WARPS in turned_off(request):
        return Target("", "", "")
    from softwarp.compiler.llvm.machine import find_target

    return find_target(request.switches["cpu"])


def encode_kernel(program: Program, request: Encode) -> tuple[CodeManifest, Bytecode, Compilation]:
    compilation = Compilation(program, options_of(request, _target(request)))
    is_communicating = compilation.options.profile and communicates(program)
    code = encode_program(compilation)
    return manifest_of(compilation, is_communicating), code, compilation
