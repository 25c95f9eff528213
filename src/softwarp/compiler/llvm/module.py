"""Functions, their control flow, and the module that holds them."""

from softwarp.abi.kernels import ENTRY_SYMBOL, Context, Fault, Guards
from softwarp.compiler.llvm import context
from softwarp.compiler.llvm.code import LONG, POINTER, VOID, Code, Term, Ty, Unit, constant
from softwarp.compiler.llvm.context import CONTEXT
from softwarp.compiler.llvm.operations import Operations
from softwarp.compiler.llvm.sites import SiteTable
from softwarp.compiler.options import Compilation
from softwarp.ir import Function, Inst, Op, Site
from softwarp.ir.graph import reverse_postorder


def emit_module(compilation: Compilation, sites: SiteTable | None) -> str:
    options, program = compilation.options, compilation.program
    unit = Unit(options.target.register_size, options.guards is not Guards.NONE)
    # The user's names stay out of the text.
    symbols = {name: f"callee{i}" for i, name in enumerate(program.callees)}
    for name, callee in program.callees.items():
        _FunctionEmitter(Code(unit), compilation, callee, symbols, sites).define(
            symbols[name], "internal"
        )
    _FunctionEmitter(Code(unit), compilation, program.kernel, symbols, sites).define(
        ENTRY_SYMBOL, ""
    )
    triple = f'target triple = "{options.target.triple}"\n'
    return triple + unit.text() + (sites.text() if sites else "")


class _FunctionEmitter(Operations):
    def __init__(
        self,
        c: Code,
        compilation: Compilation,
        function: Function,
        symbols: dict[str, str],
        sites: SiteTable | None,
    ) -> None:
        super().__init__(c, compilation, function)
        self.function, self.symbols = function, symbols
        self.labels = {block: f"b{i}" for i, block in enumerate(reverse_postorder(function))}
        self.faults: dict[tuple[Fault, Site | None], str] = {}
        self.sites, self.scope = sites, sites.new_scope() if sites else ""

    def _go_to(self, site: Site | None) -> None:
        if self.sites:
            self.c.location = self.sites.location(site, self.scope)

    def define(self, symbol: str, linkage: str) -> None:
        c, function = self.c, self.function
        params = [Term(self.registers.type_of(p), f"%p{i}") for i, p in enumerate(function.params)]
        for reg, param in zip(function.params, params, strict=True):
            self.registers.write(reg, param)
        self.queue.flush()
        c.jump(self.labels[function.entry])
        for block, label in self.labels.items():
            c.begin(label)
            self.registers.begin_block()
            for inst in block.insts[:-1]:
                self._go_to(inst.site)
                self.emit(inst)
            self.queue.flush()
            self._go_to(block.terminator.site)
            self._end(block.terminator)
        for (fault, site), label in self.faults.items():
            c.begin(label)
            self._go_to(site)
            fail = context.word(c, Context.FAIL, POINTER).text
            c.call(VOID, fail, CONTEXT, constant(LONG, fault), attributes="noreturn cold nomerge")
            c.line("  unreachable")
        size = 8 * len(Context) + self.compilation.program.argument_size
        signature = ", ".join(
            [f"ptr align 8 dereferenceable({size}) {CONTEXT.text}", *map(str, params)]
        )
        # Unless told, LLVM spills vectors across cache lines.
        attributes = 'nounwind uwtable noinline alignstack(64) "probe-stack"="inline-asm"'
        attributes += self.scope and f" !dbg {self.scope}"
        c.define(
            symbol, f"{linkage} {self._returned(function)} @{symbol}({signature}) {attributes}"
        )

    def _returned(self, function: Function) -> Ty:
        types = [str(self.registers.type_of(result)) for result in function.results]
        return Ty(f"{{{', '.join(types)}}}") if types else VOID

    def _failure(self, fault: Fault, site: Site | None) -> str:
        return self.faults.setdefault((fault, site), f"{fault.name.lower()}{len(self.faults)}")

    def _require(self, condition: Term, fault: Fault, site: Site | None = None) -> None:
        onward = self.c.fresh("checked")
        self.c.branch(condition, onward, self._failure(fault, site), likely=True)
        self.c.begin(onward)

    def check(self, inst: Inst) -> None:
        self._require(self.read(inst.args[0]), inst.fault, inst.site)

    def poll(self, inst: Inst) -> None:
        stop = self.c.op(LONG, f"load volatile i64, {self.c.offset(CONTEXT, int(Context.STOP), 8)}")
        self._require(self.c.compare(stop, "eq", 0), Fault.STOPPED)

    def call(self, inst: Inst) -> list[Term]:
        c, returned = self.c, self._returned(self.compilation.program.callees[inst.callee])
        results = c.call(
            returned, f"@{self.symbols[inst.callee]}", CONTEXT, *map(self.read, inst.args)
        )
        types = map(self.registers.type_of, inst.dests)
        return [c.op(ty, f"extractvalue {results}, {i}") for i, ty in enumerate(types)]

    def _end(self, end: Inst) -> None:
        c, targets = self.c, [self.labels[target] for target in end.targets]
        if end.op is Op.JUMP:
            c.jump(targets[0])
        elif end.op is Op.BRANCH:
            c.branch(self.read(end.args[0]), targets[0], targets[1], end.likely)
        elif end.op is Op.TRAP:
            c.jump(self._failure(end.fault, end.site))
        else:
            results = Term(self._returned(self.function), "poison" if end.args else "")
            for i, value in enumerate(end.args):
                results = c.op(results.ty, f"insertvalue {results}, {self.read(value)}, {i}")
            c.line(f"  ret {results}")
