"""The PTX of CUDA's functions for kernels, which is linked with the modules that call them.

The driver does a grid's requests one after another, so streams and events have nothing to order.
"""

from collections.abc import Iterable, Iterator

from softwarp.abi import device_launches as abi
from softwarp.ptx.source import Source

_HEADER = ".version 7.0\n.target sm_70\n.address_size 64\n"
_SET_CONDITION = """
.weak .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value) {
    .reg .b64 %d; .reg .b32 %r;
    ld.param.b64 %d, [handle]; ld.param.b32 %r, [value]; st.relaxed.gpu.b32 [%d], %r;
}
"""
_STORAGE = f"""
.weak .global .align 4 .b32 {abi.COUNT};
.weak .global .align 64 .b8 {abi.REQUESTS}[{(abi.MOST_REQUESTS + 1) * abi.REQUEST_SIZE}];
.global .b8 no_error[9] = {{{", ".join(map(str, b"no error"))}, 0}};
.extern .func (.param .b64 address) malloc(.param .b64 size);
.extern .func free(.param .b64 address);
"""
# It leaves the address of a new request in %d0. Those that are too many share the last.
_TAKE = f"""atom.global.add.u32 %r0, [{abi.COUNT}], 1; min.u32 %r0, %r0, {abi.MOST_REQUESTS};
    mov.u64 %d0, {abi.REQUESTS}; mad.wide.u32 %d0, %r0, {abi.REQUEST_SIZE}, %d0;"""
_LONG, _INT, _TRIPLE = ".b64 {}", ".b32 {}", ".align 4 .b8 {}[12]"


def _function(
    name: str, parameters: Iterable[str], body: str = "", gives_address: bool = False
) -> str:
    """Its parameters are p0 and on. It gives %d0, or else success."""
    listed = ", ".join(f".param {each.format(f'p{i}')}" for i, each in enumerate(parameters))
    type_, value = (".b64", "%d0") if gives_address else (".b32", "0")
    return (
        f".weak .func (.param {type_} result) {abi.PREFIX}{name}({listed}) {{\n"
        f"    .reg .b64 %d<2>; .reg .b32 %r0;\n    {body}\n"
        f"    st.param{type_} [result], {value};\n}}\n"
    )


def _moved(parameter: str, offset: int, bits: int = 64) -> str:
    register = "%d1" if bits == 64 else "%r0"
    return f"ld.param.b{bits} {register}, [{parameter}]; st.b{bits} [%d0+{offset}], {register}; "


def _transfer(kind: int, second_bits: int, stream: str) -> str:
    at = abi.HEAD.size
    fields = _moved("p0", at) + _moved("p1", at + 8, second_bits) + _moved("p2", at + 16)
    return f"{_TAKE} st.b64 [%d0], {kind}; {_moved(stream, 8)} {fields}"


def _functions() -> Iterator[str]:
    sizes = [f"p{p}+{at}" for p in (1, 2) for at in (0, 4, 8)] + ["p3"]
    head = _moved("p0", 0) + "".join(_moved(each, 16 + 4 * i, 32) for i, each in enumerate(sizes))
    body = (
        f"{_TAKE} {head} st.b64 [%d0+8], {abi.NEVER_LAUNCHED}; add.u64 %d0, %d0, {abi.HEAD.size};"
    )
    yield _function("GetParameterBufferV2", (_LONG, _TRIPLE, _TRIPLE, _INT), body, True)
    for suffix in ("", "_ptsz"):
        launch = f"ld.param.b64 %d0, [p0]; {_moved('p1', 8 - abi.HEAD.size)}"
        yield _function(f"LaunchDeviceV2{suffix}", (_LONG, _LONG), launch)
        yield _function(
            f"MemcpyAsync{suffix}",
            (_LONG, _LONG, _LONG, _INT, _LONG),
            _transfer(abi.COPY, 64, "p4"),
        )
        yield _function(
            f"MemsetAsync{suffix}", (_LONG, _INT, _LONG, _LONG), _transfer(abi.FILL, 32, "p3")
        )
        yield _function(f"EventRecord{suffix}", (_LONG, _LONG))
        yield _function(f"StreamWaitEvent{suffix}", (_LONG, _LONG, _INT))
    for kind in ("Stream", "Event"):
        yield _function(
            f"{kind}CreateWithFlags", (_LONG, _INT), "ld.param.b64 %d0, [p0]; st.b64 [%d0], 16;"
        )
        yield _function(f"{kind}Destroy", (_LONG,))
    yield _function("GetLastError", ())
    yield _function("PeekAtLastError", ())
    yield _function("GetErrorString", (_INT,), "cvta.global.u64 %d0, no_error;", True)
    passing = ".param .b64 given; ld.param.b64 %d0, [p{}]; st.param.b64 [given], %d0;".format
    yield _function("Free", (_LONG,), f"{passing(0)} call free, (given);")
    allocate = f"""{passing(1)} .param .b64 got; call (got), malloc, (given);
    ld.param.b64 %d1, [got];
    ld.param.b64 %d0, [p0]; st.b64 [%d0], %d1;
    .reg .pred %p; setp.eq.u64 %p, %d1, 0; @%p st.param.b32 [result], 2; @%p ret;"""
    yield _function("Malloc", (_LONG, _LONG), allocate)


def is_nvidias(source: Source) -> bool:
    """Theirs comes with `-rdc`, and calls what only NVIDIA's driver has."""
    return "__cuda_syscall_cnpv2" in source.text


def needed_by(sources: Iterable[Source]) -> list[Source]:
    texts = [source.text for source in sources if not is_nvidias(source)]

    def lacks(used: str, defined: str) -> bool:
        return any(used in text for text in texts) and not any(defined in text for text in texts)

    parts = [_SET_CONDITION] * lacks("cudaGraphSetConditional", _SET_CONDITION)
    parts += [_STORAGE, *_functions()] if lacks(abi.PREFIX, abi.REQUESTS) else []
    return [Source("the device runtime", _HEADER + "".join(parts))] if parts else []
