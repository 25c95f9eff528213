"""Writes docs/ptx-coverage.md from the tables of the front end: `make docs`."""

from pathlib import Path

from softwarp.ptx.instructions.registry import FLOAT_HANDLERS, HANDLERS, REFUSED

PAGE = Path(__file__).parents[2] / "docs/ptx-coverage.md"

# Every instruction of the PTX ISA 9.1, under the specification's headings.
SPECIFICATION = {
    "Integer arithmetic": "add sub mul mad mul24 mad24 sad div rem abs neg min max popc clz bfind fns brev bfe bfi szext bmsk dp4a dp2a",
    "Extended precision": "add.cc addc sub.cc subc mad.cc madc",
    "Floating point, halves too": "testp copysign add sub mul fma mad div abs neg min max rcp sqrt rsqrt sin cos lg2 ex2 tanh",
    "Comparison and selection": "set setp selp slct",
    "Logic and shifts": "and or xor not cnot lop3 shf shl shr",
    "Data movement and conversion": (
        "mov shfl shfl.sync prmt ld ld.global.nc ldu st st.async st.bulk multimem.ld_reduce multimem.st multimem.red"
        " prefetch prefetchu applypriority discard createpolicy isspacep cvta cvt cvt.pack mapa getctarank"
    ),
    "Asynchronous copies": (
        "cp.async cp.async.commit_group cp.async.wait_group cp.async.wait_all cp.async.bulk cp.async.bulk.prefetch"
        " cp.async.bulk.tensor cp.async.bulk.prefetch.tensor cp.async.bulk.commit_group cp.async.bulk.wait_group"
        " cp.reduce.async.bulk cp.reduce.async.bulk.tensor multimem.cp.async.bulk multimem.cp.reduce.async.bulk"
        " tensormap.replace"
    ),
    "Textures and surfaces": "tex tld4 txq istypep suld.b sust.b sust.p sured.b sured.p suq",
    "Control flow": "bra brx.idx call ret exit",
    "Synchronisation and communication": (
        "bar barrier bar.warp.sync barrier.cluster membar fence atom red red.async vote vote.sync match.sync"
        " activemask redux.sync griddepcontrol elect.sync tensormap.cp_fenceproxy clusterlaunchcontrol.try_cancel"
        " clusterlaunchcontrol.query_cancel"
    ),
    "mbarrier": (
        "mbarrier.init mbarrier.inval mbarrier.expect_tx mbarrier.complete_tx mbarrier.arrive mbarrier.arrive_drop"
        " cp.async.mbarrier.arrive mbarrier.test_wait mbarrier.try_wait mbarrier.pending_count"
    ),
    "Warp matrices": "wmma.load wmma.store.d wmma.mma mma mma.sp mma.sp::ordered_metadata ldmatrix stmatrix movmatrix",
    "Warpgroup matrices": "wgmma.mma_async wgmma.mma_async.sp wgmma.fence wgmma.commit_group wgmma.wait_group",
    "Fifth-generation tensor cores": (
        "tcgen05.alloc tcgen05.dealloc tcgen05.relinquish_alloc_permit tcgen05.ld tcgen05.st tcgen05.wait tcgen05.cp"
        " tcgen05.shift tcgen05.mma tcgen05.mma.sp tcgen05.mma.ws tcgen05.mma.ws.sp tcgen05.fence tcgen05.commit"
    ),
    "Stack": "stacksave stackrestore alloca",
    "Video": (
        "vadd vsub vabsdiff vmin vmax vshl vshr vmad vset vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2"
        " vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4"
    ),
    "Miscellaneous": "brkpt nanosleep pmevent trap setmaxnreg",
}
# For those whose last word is never whole.
FORMS = {
    "barrier.cluster": "barrier.cluster.wait",
    "tcgen05.wait": "tcgen05.wait::ld",
    "tcgen05.fence": "tcgen05.fence::after_thread_sync",
}
INTRODUCTION = """\
# PTX coverage

Every instruction of the PTX ISA 9.1 either runs or is refused by name. One that runs has its forms
up to sm_89, and [most later ones](hopper-and-blackwell.md). [PTX](ptx.md) has the details. `make docs`
generates this page from the code, and a test checks it.

| Group | Outcome | Instructions |
|---|---|---|
"""


def refusal(instruction):
    """The reason, or None if it runs. The longest known prefix decides."""
    words = FORMS.get(instruction, instruction).split(".")
    for prefix in (".".join(words[:length]) for length in range(len(words), 0, -1)):
        if prefix in HANDLERS or prefix in FLOAT_HANDLERS or prefix in REFUSED:
            return REFUSED.get(prefix)
    raise KeyError(f"{instruction} neither runs nor is refused")


def page():
    rows = {}
    for group, instructions in SPECIFICATION.items():
        for instruction in instructions.split():
            rows.setdefault((group, refusal(instruction)), []).append(f"`{instruction}`")
    lines = (
        f"| {group} | {f'refused: {why}' if why else 'runs'} | {', '.join(names)} |\n"
        for (group, why), names in rows.items()
    )
    return INTRODUCTION + "".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page())
