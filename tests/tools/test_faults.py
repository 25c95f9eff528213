"""Each fault is found at its line, and correct kernels get no finding."""

import re
from pathlib import Path

import pytest
from hsail import running
from support import oracles, variants
from support.workloads import cases_in

import softwarp as sw
from tools.cases import cases, check

WORKLOADS = Path(__file__).parents[2] / "benchmarks/workloads"
LAUNCHES = {c.name: c.make for c in cases_in(WORKLOADS)}


def on_each_target(file):
    marks = {"nvcc": [pytest.mark.heavy], "nvcc-G": [pytest.mark.heavy]}
    listed = [
        pytest.param(case, producer, id=f"{case.name}-{producer}", marks=marks.get(producer, []))
        for producer in ("ptx", "gcn3", *marks)
        for case in cases(file)
        if case.options.get("only") in (None, "gcn3" if producer == "gcn3" else "ptx")
    ]
    return pytest.mark.parametrize(("case", "producer"), listed)


def lines_of(finding):
    return {where.line for where in (finding, finding.other) if where}


@on_each_target("faults.cu")
def test_a_fault_and_its_clean_twin(case, producer, monkeypatch):
    if case.kind != "out-of-bounds":
        variants.select(monkeypatch, "interpreted")
    report = check(case, producer, faulty=True)
    assert case.lines in [lines_of(f) for f in report.findings if f.kind == case.kind], str(report)
    # A thread that runs too early also reads what is still unset.
    allowed = {case.kind, "uninitialized" if case.kind == "race" else None}
    assert {finding.kind for finding in report.findings} <= allowed, str(report)
    assert str(check(case, producer)) == "no findings"


@on_each_target("quiet.cu")
def test_a_correct_kernel(case, producer):
    assert str(check(case, producer)) == "no findings"


GROUP = "group_u32 %a[128]; group_u32 %b[128]; private_u32 %p[4];"
OWN, FAR = "shl_u32 $s1, $s0, 2;", "xor_b32 $s2, $s1, 256;"
PUBLISH = "st_global_u32 1, [$d5+8];\n{} atomicnoret_st_global_rlx_agent_b32 [$d5], 1;"


@pytest.mark.parametrize(
    ("kind", "lines", "body", "faulty", "clean"),
    [
        ("out-of-bounds", {4}, "st_global_u32 1, [$d0+{}];", 64, 60),
        ("out-of-bounds", {4}, "st_group_u32 1, [%a][$s1+{}]; st_group_u32 1, [%b][$s1];", 4, 0),
        ("out-of-bounds", {4}, "mov_b32 $s4, {}; st_private_u32 1, [%p][$s4];", 16, 12),
        ("out-of-bounds", {4}, "mov_b64 $d4, {}; ld_readonly_u32 $s3, [&table][$d4];", 16, 12),
        ("use-after-free", {4}, "ld_global_u32 $s3, [{}];", "$d6", "$d0"),
        ("misaligned", {4}, "ld_global_{}u32 $s3, [$d0+2];", "align(4)_", ""),
        ("uninitialized", {5}, "{}\nld_group_u32 $s3, [%a][$s1];", "", "st_group_u32 1, [%a][$s1];"),
        ("uninitialized", {5}, "st_private_u32 1, [%p];\nld_private_u32 $s3, [%p][{}];", 4, 0),
        ("race", {4, 5}, "st_group_u32 $s0, [%a][$s1]; {}\nld_group_u32 $s3, [%a][$s2];", "", "barrier;"),
        ("race", {4, 5}, "st_group_u32 $s0, [%a][$s1]; xor_b32 $s2, $s1, 4; {}\nld_group_u32 $s3, [%a][$s2];", "", "wavebarrier;"),
        ("race", {4, 6}, f"cmp_eq_b1_u32 $c0, $s0, 127; cbr_b1 $c0, @wait; cmp_ne_b1_u32 $c0, $s0, 64; cbr_b1 $c0, @end; {PUBLISH} br @end;\n"
         "@wait: atomic_ld_global_scacq_agent_b32 $s3, [$d5]; cmp_eq_b1_u32 $c0, $s3, 0; cbr_b1 $c0, @wait; ld_global_u32 $s3, [$d5+8]; @end:", "", "memfence_screl_agent;"),
        ("barrier", {4, 5}, "cmp_lt_b1_u32 $c0, $s0, {}; cbr_b1 $c0, @other; barrier; br @end;\n@other: barrier; @end:", 64, 128),
    ],
)  # fmt: skip
def test_hsail(kind, lines, body, faulty, clean):
    start = (
        f"{OWN} {FAR} ld_kernarg_u64 $d5, [%flag]; ld_kernarg_u64 $d6, [%freed]; mov_b32 $s3, 0;"
    )

    def findings(choice):
        text = f"{start} {body.format(choice)} st_global_u32 $s3, [$d0];"
        parameters = "kernarg_u64 %flag, kernarg_u64 %freed"
        module = running.load(text, parameters, "readonly_u32 &table[4];", head=GROUP)
        with sw.checking() as report:
            running.run(module, sw.zeros(4, "u4"), sw.zeros(4).ptr, block=128)
        return report.findings

    assert lines in [lines_of(finding) for finding in findings(faulty) if finding.kind == kind]
    assert not findings(clean)


def checked_workload(name, source, producer):
    launch = LAUNCHES[name](0.0004)
    module = (
        sw.compile(source, target="gcn3") if producer == "gcn3" else sw.load(oracles.nvcc(source))
    )
    with sw.checking() as report:
        module[name].launch(launch.grid, launch.block, *(args := [a.copy() for a in launch.args]))
    return report, lambda: launch.check(args)


@pytest.mark.heavy
@pytest.mark.parametrize("producer", ["nvcc", "gcn3"])
@pytest.mark.parametrize("name", LAUNCHES)
def test_a_workload_is_clean_and_needs_each_barrier(name, producer):
    source = (WORKLOADS / f"{name}.cu").read_text()
    report, verify = checked_workload(name, source, producer)
    assert str(report) == "no findings"
    verify()
    barriers = list(re.finditer(r"__syncthreads\(\);", source))
    if (name, producer) == ("bitonic_sort", "gcn3"):
        del barriers[0]  # only a wave's own lanes, which are in step, read what it guards
    for barrier in barriers:
        without = source[: barrier.start()] + source[barrier.end() :]
        report, _ = checked_workload(name, without, producer)
        assert "race" in {finding.kind for finding in report.findings}, barrier
