"""What can be asked about a module. Each public method answers the request of its name."""

import math

from softwarp._abi import MAX_ARGUMENT_SIZE
from softwarp._protocol import (
    DataManifest,
    KernelManifest,
    Message,
    ModuleManifest,
    Parameter,
    Variable,
)
from softwarp.errors import LoadError
from softwarp.ir import Program
from softwarp.ptx.data import Relocation, initial_data
from softwarp.ptx.module import Module
from softwarp.ptx.program import Argument, argument_layout
from softwarp.ptx.translate import translate
from softwarp.worker.demangle import demangle


class OpenModule:
    def __init__(self, module: Module, format_: str) -> None:
        self._module, self._format = module, format_
        self._described: dict[str, Program] = {}  # the last one, which is mostly compiled next

    def describe(self) -> Message:
        functions = self._module.functions.items()
        manifest = ModuleManifest(
            format=self._format,
            target=self._module.units[0].outline.targets[0],
            kernels=[name for name, function in functions if function.text.is_kernel],
            functions=[name for name, function in functions if not function.text.is_kernel],
        )
        return Message(dict(manifest))

    def demangle(self) -> Message:
        return Message({"names": {name: demangle(name) for name in self._module.functions}})

    def ptx(self) -> Message:
        """As plain ASCII, which is all that a driver takes."""
        texts = (unit.source.text.encode("ascii", "replace") for unit in self._module.units)
        return Message({"texts": [text.decode() for text in texts]})

    def describe_kernel(self, name: str) -> Message:
        kernel = self._module.functions[name]
        signature = kernel.signature()
        parameters = [_parameter(argument) for argument in argument_layout(signature)]
        size = max((p["offset"] + p["size"] for p in parameters), default=0)
        if size > MAX_ARGUMENT_SIZE:
            cause = f"the parameters take {size:,} bytes, and the limit is {MAX_ARGUMENT_SIZE:,}"
            raise kernel.unit.source.error(kernel.text.signature[0], cause)
        most, required = signature.tuning.get("maxntid"), signature.tuning.get("reqntid")
        manifest = KernelManifest(
            name=name, parameters=parameters, argument_size=size,
            max_threads=math.prod(most) if most else None,
            required_block=[*required, 1, 1][:3] if required else None,
            refusal=None, shared_size=0, local_size=0,
        )  # fmt: skip
        try:
            program = translate(self._module, kernel)
        except LoadError as error:
            return Message({**manifest, "refusal": str(error)})
        self._described = {name: program}
        manifest["shared_size"], manifest["local_size"] = (
            program.shared_size,
            program.kernel.frame_size,
        )
        return Message(dict(manifest))

    def describe_data(self) -> Message:
        layout, contents = self._module.data, []
        variables = [
            Variable(
                name=v.variable.name,
                demangled=demangle(v.variable.name),
                type=v.variable.type.name,
                space=v.variable.space,
                offset=layout.offsets[v.key],
                size=v.variable.size,
            )
            for v in layout.variables
        ]
        manifest = DataManifest(
            size=layout.size, align=layout.align, variables=variables, stretches=[], relocations=[]
        )
        for item in initial_data(self._module):
            if isinstance(item, Relocation):
                manifest["relocations"].append(item)
            else:
                manifest["stretches"].append((item[0], len(item[1])))
                contents.append(item[1])
        return Message(dict(manifest), b"".join(contents))

    def compile(self, name: str, **options: object) -> Message:
        from softwarp.worker.compiling import compile_kernel  # importing LLVM takes a while

        program = self._described.pop(name, None) or translate(
            self._module, self._module.functions[name]
        )
        return compile_kernel(program, **options)

    def locate(self, name: str, code: str, trace: list[int], **options: object) -> Message:
        from softwarp.worker.compiling import locate

        program = translate(self._module, self._module.functions[name])
        return Message({"place": locate(program, bytes.fromhex(code), trace, **options)})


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
