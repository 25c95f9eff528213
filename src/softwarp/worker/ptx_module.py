"""Modules of PTX."""

import math
from collections.abc import Sequence
from typing import cast

from softwarp.abi.protocol import (
    DataManifest,
    KernelManifest,
    Message,
    ModuleManifest,
    Parameter,
    Segment,
    Variable,
    Variant,
)
from softwarp.abi.requests import CountRegisters
from softwarp.ir import Program, Site
from softwarp.ir.tracing import Tracing
from softwarp.ptx.data import Relocation, initial_data
from softwarp.ptx.module import Module
from softwarp.ptx.program import Argument, argument_layout
from softwarp.ptx.translate import translate
from softwarp.ptx.validity import require_valid
from softwarp.ptx.work import work_of
from softwarp.targets.compatibility import Versions
from softwarp.worker.demangle import demangle
from softwarp.worker.modules import OpenModule
from softwarp.worker.ptxas import register_use


class PtxModule(OpenModule):
    _work_of = staticmethod(work_of)

    def __init__(self, module: Module, format_: str, versions: Sequence[Versions | None]) -> None:
        require_valid(module)
        built = [
            given or Versions([unit.outline.architecture])
            for given, unit in zip(versions, module.units, strict=True)
        ]
        self._module, functions = module, module.functions.items()
        manifest = ModuleManifest(
            format=format_,
            target=module.units[0].outline.targets[0],
            kernels=[name for name, function in functions if function.text.is_kernel],
            functions=[name for name, function in functions if not function.text.is_kernel],
            specific=[u.outline.gpu for u in module.units if not u.outline.gpu[-1:].isdigit()],
            versions=[(sorted(each.portable), sorted(each.native)) for each in built],
        )
        texts = (unit.source.text.encode() for unit in module.units)
        super().__init__(module.units[0].source.name, manifest, texts)

    def disassemble(self) -> Message:
        return Message({}, "".join(unit.source.text for unit in self._module.units).encode())

    def ptx(self) -> Message:
        """As plain ASCII, which is all that a driver takes."""
        texts = (unit.source.text.encode("ascii", "replace") for unit in self._module.units)
        return Message({"texts": [text.decode() for text in texts]})

    def _signature(self, name: str) -> KernelManifest:
        kernel = self._module.functions[name]
        signature = kernel.signature()
        parameters = [_parameter(argument) for argument in argument_layout(signature)]
        size = max((p["offset"] + p["size"] for p in parameters), default=0)
        most, required = signature.tuning.get("maxntid"), signature.tuning.get("reqntid")
        manifest = KernelManifest(
            name=name, parameters=parameters, argument_size=size,
            max_threads=math.prod(most) if most else None,
            required_block=[*required, 1, 1][:3] if required else None,
            refusal=None, shared_size=0, local_size=0,
            architecture=kernel.unit.outline.architecture,
        )  # fmt: skip
        if cluster := signature.tuning.get("reqnctapercluster"):
            manifest["required_cluster"] = [*cluster, 1, 1][:3]
        if largest := signature.tuning.get("maxclusterrank"):
            manifest["largest_cluster"] = largest[0]
        if "explicitcluster" in signature.tuning:
            manifest["needs_cluster"] = True
        return manifest

    def _kernel_addresses(self) -> list[tuple[int, str]]:
        functions = self._module.functions.items()
        return [
            (self._module.function_address(f), name) for name, f in functions if f.text.is_kernel
        ]

    def count_registers(self, request: CountRegisters) -> Message:
        kernel, is_linked = self._module.functions[request.name], len(self._module.units) > 1
        return Message(
            {"use": register_use(request.ptxas, kernel, request.architecture, is_linked)}
        )

    def _translate(
        self, name: str, with_lines: bool, variant: Variant, tracing: Tracing | None
    ) -> Program:
        return translate(self._module, self._module.functions[name], tracing, variant.hardware_sums)

    def _position(self, site: Site) -> str:
        return f"line {site.line}"

    def _is_text(self, site: Site) -> bool:
        return True

    def describe_data(self) -> Message:
        layout, contents = self._module.data, list[bytes]()
        variables = [
            Variable(
                name=v.variable.name,
                demangled=demangle(v.variable.name),
                type=v.variable.type.name,
                space=v.variable.space,
                offset=layout.offsets[v.key],
                size=v.variable.size,
                align=v.variable.align,
                is_managed=v.variable.is_managed,
            )
            for v in layout.variables
        ]
        manifest = cast(
            DataManifest, {**self._segment(contents, managed=False), "variables": variables}
        )
        if any(variable["is_managed"] for variable in variables):
            manifest["managed"] = self._segment(contents, managed=True)
        return Message(dict(manifest), b"".join(contents))

    def _segment(self, contents: list[bytes], *, managed: bool) -> Segment:
        """Appends the bytes of its stretches to `contents`."""
        size, align = self._module.data.managed if managed else self._module.data.ordinary
        segment = Segment(
            size=size, align=align, stretches=[], relocations=[], managed_relocations=[]
        )
        for item in initial_data(self._module, managed):
            if not isinstance(item, Relocation):
                segment["stretches"].append((item[0], len(item[1])))
                contents.append(item[1])
            elif item.is_to_managed:
                segment["managed_relocations"].append(item[:4])
            else:
                segment["relocations"].append(item[:4])
        return segment


def _parameter(argument: Argument) -> Parameter:
    variable, type_ = argument.variable, argument.variable.type
    kind = "float" if type_.storage.is_float else "bits" if type_.is_untyped else "integer"
    if variable.size != type_.storage.size or variable.dims or type_.format:
        kind = "bytes"
    spelling = (
        f"{type_}"
        + f".v{variable.vector}" * (variable.vector > 1)
        + "".join(f"[{n}]" for n in variable.dims)
    )
    return Parameter(
        name=variable.name, type=spelling, kind=kind, offset=argument.offset, size=variable.size
    )
