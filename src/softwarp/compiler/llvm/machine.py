"""LLVM itself, through llvmlite."""

from collections.abc import Callable
from enum import Enum, auto
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from softwarp.compiler.options import Target
from softwarp.errors import SettingsError

# CPUs that code can be held to, with the features that the choice of instructions asks about.
_NAMED_CPUS = {"x86-64-v2": "", "x86-64-v3": "+avx", "x86-64-v4": "+avx,+avx512bw"}
_NEEDS = {"x86-64-v2": "sse4.2", "x86-64-v3": "avx2", "x86-64-v4": "avx512bw"}


class Effort(Enum):
    """How much LLVM does before its back end."""

    NONE = auto()  # variables stay in memory
    REGISTERS = auto()
    FULL = auto()


def find_target(cpu: str) -> Target:
    """The host, or if a CPU is named, that one."""
    features = llvm.get_host_cpu_features()
    if not cpu:
        return Target(llvm.get_process_triple(), llvm.get_host_cpu_name(), features.flatten())
    usable = [name for name, needed in _NEEDS.items() if features.get(needed)]
    if cpu not in usable:
        choices = ", ".join(usable) or "only its own code"
        raise SettingsError(f"SOFTWARP_CPU is {cpu!r}; this machine can run {choices}")
    return Target(llvm.get_process_triple(), cpu, _NAMED_CPUS[cpu])


@cache
def _machine(target: Target, level: int) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(target.triple).create_target_machine(
        target.cpu, target.features, opt=level, reloc="pic", codemodel="small"
    )


def compile_text(
    text: str,
    target: Target,
    *,
    effort: Effort,
    back_end: bool,
    show: Callable[[str, Callable[[], str]], None],
) -> bytes:
    """An object file. `show` is offered each stage's name, and a way to get its text."""
    machine = _machine(target, int(back_end))
    show("llvm", lambda: text)
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.data_layout = str(machine.target_data)
        module.verify()
        if effort is not Effort.NONE:
            _run_passes(module, machine, effort)
        show("llvm-optimised", lambda: str(module))
        show("assembly", lambda: str(machine.emit_assembly(module.clone())))
        return bytes(machine.emit_object(module))


def _run_passes(module: Any, machine: Any, effort: Effort) -> None:
    # Neither a builder nor a manager can be used twice.
    tuning = llvm.create_pipeline_tuning_options(speed_level=1)
    tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, tuning)
    if effort is Effort.FULL:
        passes = builder.getModulePassManager()
    else:
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
    passes.run(module, builder)
