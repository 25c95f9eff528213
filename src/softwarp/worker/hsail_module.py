"""Modules of HSAIL, as text or as BRIG."""

from collections.abc import Sequence
from functools import cached_property

from softwarp import hsail
from softwarp.abi.protocol import (
    DataManifest,
    KernelManifest,
    Message,
    ModuleManifest,
    Parameter,
    Requirements,
    Variable,
    Variant,
)
from softwarp.hsail import ControlDirective as Control
from softwarp.hsail.data import ALIGNMENT, Data
from softwarp.hsail.kernel import Kernel
from softwarp.hsail.linking import Linked
from softwarp.hsail.printer import print_module
from softwarp.hsail.spelling import spell
from softwarp.hsail.translate import DYNAMIC_ALIGNMENT, translate
from softwarp.hsail.work import work_of
from softwarp.ir import Program, Site
from softwarp.ir.tracing import Tracing
from softwarp.worker.modules import OpenModule

_KINDS = {"u": "integer", "s": "integer", "f": "float", "b": "bits", "": "handle"}


class HsailModule(OpenModule):
    _work_of = staticmethod(work_of)

    def __init__(self, modules: Sequence[hsail.Module]) -> None:
        linked = self._linked = Linked(modules)
        header, names = linked.header, linked.names
        manifest = ModuleManifest(
            format="hsail" if modules[0].from_text else "brig",
            target=f"HSAIL 1.0, ${spell(header.profile)}:${spell(header.model)}",
            kernels=[names[each] for each in linked.executables if each.is_kernel],
            functions=[names[each] for each in linked.executables if not each.is_kernel],
            handles={names[function]: handle for function, handle in linked.handles.items()},
        )
        super().__init__(modules[0].file, manifest)

    @cached_property
    def _data(self) -> Data:
        return Data(self._linked)

    def _kernel(self, name: str, partial: bool = False, tracing: Tracing | None = None) -> Kernel:
        entry = self._linked.symbols[name]
        assert isinstance(entry, hsail.Executable)
        return Kernel(self._linked, self._data, entry, partial=partial, tracing=tracing)

    def _signature(self, name: str) -> KernelManifest:
        kernel = self._kernel(name)
        first = {control: values[0] for control, values in kernel.controls.items() if values}
        requirements = Requirements(
            threads=kernel.controls.get(Control.REQUIREDGRIDSIZE),
            most_threads=first.get(Control.MAXFLATGRIDSIZE),
            dimensions=first.get(Control.REQUIREDDIM),
            most_dynamic_shared=first.get(Control.MAXDYNAMICGROUPSIZE),
            whole_blocks=Control.REQUIRENOPARTIALWORKGROUPS in kernel.controls,
        )
        return KernelManifest(
            name=name, parameters=[_parameter(kernel, each) for each in kernel.entry.inputs],
            argument_size=kernel.arguments.size,
            max_threads=first.get(Control.MAXFLATWORKGROUPSIZE),
            required_block=kernel.controls.get(Control.REQUIREDWORKGROUPSIZE), refusal=None,
            shared_size=0, local_size=0, implicit=kernel.implicit, requirements=requirements,
        )  # fmt: skip

    def _translate(
        self, name: str, with_lines: bool, variant: Variant, tracing: Tracing | None
    ) -> Program:
        return translate(self._kernel(name, variant.partial, tracing))

    def _position(self, site: Site) -> str:
        return self._module_of(site).position(site.line)

    def _is_text(self, site: Site) -> bool:
        return self._module_of(site).from_text

    def _module_of(self, site: Site) -> hsail.Module:
        return next(module for module in self._linked.modules if module.file == site.file)

    def describe_data(self) -> Message:
        data, names = self._data, self._linked.names
        variables = [
            Variable(
                name=names[v], demangled=names[v], type=str(v.type.element), space=spell(v.segment),
                offset=offset, size=v.size, align=v.align.size, is_managed=False,
            )
            for v, offset in data.offsets.items()
            if v in names
        ]  # fmt: skip
        manifest = DataManifest(
            size=data.size, align=ALIGNMENT, variables=variables,
            stretches=[(offset, len(content)) for offset, content in data.stretches],
            relocations=[(place, 8, 0, target) for place, target in data.pointers],
            unnamed=sorted({*data.extents} - {(v["offset"], v["size"]) for v in variables}),
        )  # fmt: skip
        return Message(dict(manifest), b"".join(content for _, content in data.stretches))

    def disassemble(self) -> Message:
        return Message({}, "".join(map(print_module, self._linked.modules)).encode())


def _parameter(kernel: Kernel, variable: hsail.Variable) -> Parameter:
    type_ = variable.type
    is_scalar = not (type_.is_array or type_.is_packed or type_.size > 8)
    parameter = Parameter(
        name=variable.name[1:], type=str(type_).replace("[]", f"[{variable.dim}]"),
        kind=_KINDS[type_.family] if is_scalar else "bytes",
        offset=kernel.arguments.of(variable), size=variable.size,
    )  # fmt: skip
    if type_.is_integer and type_.bits == 32:
        parameter["may_be_local"], parameter["may_be_small_address"] = True, kernel.is_small
        parameter["pointee_align"] = DYNAMIC_ALIGNMENT
    return parameter
