"""Launches, segments, calls and what work-items do together."""

import json
import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import coverage_hsail, hsa

import softwarp as sw
from hsail import test_arithmetic
from hsail.running import load, results, run, text
from softwarp.hsail.spelling import parse_mnemonic

IDS, SMALL = np.arange(64), "$full:$small:$default"
BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def asking(*questions):
    return "".join(f"{q.replace('_', '$s1')}; st_global_u32 $s1, [$d0+{4 * i}];".replace(" ", "_u32 ", 1) for i, q in enumerate(questions))  # fmt: skip


@pytest.mark.parametrize("sees_lanes", [False, True])
@pytest.mark.parametrize("size", [(26, 6, 4), (29, 7, 3)])
def test_ids_in_whole_and_partial_work_groups(size, sees_lanes):
    block = (13, 3, 2)
    names = ["workitemid", "workitemabsid", "workgroupid", "currentworkgroupsize"]
    questions = [f"{name} _, {axis}" for name in names for axis in range(3)]
    questions += ["workitemflatid _", "currentworkitemflatid _"] + ["laneid _"] * sees_lanes
    found = run(load(asking(*questions)), grid=sw.WorkItems(*size), block=block)
    absolute = np.indices(size[::-1]).reshape(3, -1)[::-1].T
    group, own = np.divmod(absolute, block)
    current = np.minimum(block, size - group * block)
    flat = (own[:, 2] * current[:, 1] + own[:, 1]) * current[:, 0] + own[:, 0]
    expected = np.c_[own, absolute, group, current, own @ [1, 13, 39], flat, flat % 64]
    np.testing.assert_array_equal(found[:, : len(questions)], expected[:, : len(questions)])


def test_what_a_launch_tells():
    body = asking(
        "dim _", "gridsize _, 0", "gridgroups _, 0", "workgroupsize _, 0", "gridsize _, 2",
        "groupbaseptr _", "maxcuid _", "maxwaveid _", "cuid _", "waveid _",
    )  # fmt: skip
    body += """amd_dg_groupstaticsize_u32 $s1; amd_dg_grouptotalsize_u32 $s2; sub_u32 $s1, $s2, $s1;
        packetcompletionsig_sig64 $d2; cvt_u32_u64 $s2, $d2; packetid_u64 $d2; clock_u64 $d3; nop;
        amd_gcn_priority_u32 1; amd_gcn_sleep_u32 1; clock_u64 $d4; sub_u64 $d3, $d4, $d3;
        st_v2_global_u32 ($s1, $s2), [$d0+40]; st_v2_global_u64 ($d2, $d3), [$d0+48];"""
    kernel = load(body)["k"]
    first, second = (run(kernel, grid=sw.WorkItems(300, 1), block=128, shared=48) for _ in "12")
    assert first[299, [0, 1, 2, 3, 4, 5, 10, 11]].tolist() == [2, 300, 3, 128, 1, 0, 48, 0]
    assert (first[:, 8:10] <= first[:, 6:8]).all() and len(np.unique(first[:, 8:10], axis=0)) == 5
    assert first[0, 12] < second[0, 12] and (first.view(np.uint64)[:, 7] < 10**9).all()


@pytest.mark.parametrize(
    ("control", "good", "bad"),
    [
        ("requiredworkgroupsize 32, 2, 1", {"block": (32, 2)}, {}),
        ("maxflatworkgroupsize WAVESIZE", {}, {"block": 65}),
        ("requiredgridsize 64, 1, 1", {}, {"grid": 2}),
        ("maxflatgridsize 64", {}, {"grid": (1, 2)}),
        ("requireddim 2", {"block": (64, 1)}, {}),
        ("maxdynamicgroupsize 8", {"shared": 8}, {"shared": 9}),
        ("requirenopartialworkgroups", {"grid": sw.WorkItems(64)}, {"grid": sw.WorkItems(63)}),
    ],
)
def test_control_directives(control, good, bad):
    module = load(results("$s0"), head=f"{control};")
    assert run(module, **good)[:, 0].tolist() == IDS.tolist()
    with pytest.raises(sw.LaunchError, match="cannot launch"):
        run(module, **bad)


@pytest.mark.parametrize("kind", ["$full:$large:$default", SMALL])
def test_segments_and_flat_addresses(kind):
    """Negative offsets wrap at each segment's width."""
    body = """
        shl_u32 $s1, $s0, 2; add_u32 $s2, $s1, 8; st_group_u32 $s0, [%tile][$s2-8];
        st_private_u32 11, [&own]; st_private_u32 12, [%mine][4]; barrier;
        lda_group_u32 $s3, [%tile][$s1]; xor_b32 $s3, $s3, 4; stof_group_W_u32 F1, $s3;
        lda_private_u32 $s4, [%mine][8]; stof_private_nonull_W_u32 F2, $s4;
        lda_global_W F3, [&table][12]; lda_readonly_W F4, [&fixed];
        ld_u32 $s5, [F1]; ld_u32 $s6, [F2-4]; ld_u32 $s7, [F3-4]; ld_readonly_s8 $s8, [F4+1];
        st_v4_u32 ($s5, $s6, $s7, $s8), [OUT];
        segmentp_group_b1_W $c0, F1; segmentp_private_b1_W $c1, F1; segmentp_global_b1_W $c2, F3;
        segmentp_global_b1_W $c3, F2; cvt_u32_b1 $s5, $c0; cvt_u32_b1 $s6, $c1; cvt_u32_b1 $s7, $c2;
        cvt_u32_b1 $s8, $c3; st_v4_global_u32 ($s5, $s6, $s7, $s8), [OUT+16];
        ftos_group_u32_W $s5, F1; sub_u32 $s5, $s5, $s3; ld_private_u32 $s6, [&own];
        nullptr_group_u32 $s7; stof_group_W_u32 F1, $s7; nullptr_W F2; cmp_eq_u32_W $s8, F1, F2;
        ftos_private_u32_W $s7, F2; nullptr_private_u32 $s4; sub_u32 $s7, $s7, $s4;
        st_v4_global_u32 ($s5, $s6, $s7, $s8), [OUT+32];
        kernargbaseptr_W F1; ld_kernarg_u32 $s5, [F1+16]; lda_kernarg_W F1, [%blob][4];
        and_b32 $s6, $s1, 4; INDEX; add_W F1, F1, F2; ld_kernarg_u32 $s6, [F1];
        st_v2_global_u32 ($s5, $s6), [OUT+48];"""
    words = ("u32", "$s2", "$s9", "mov_u32 $s22, $s6") if kind == SMALL else ("u64", "$d2", "$d0", "cvt_u64_u32 $d22, $s6")  # fmt: skip
    for pattern, word in zip(("W", r"F(?=\d)", "OUT", "INDEX"), words, strict=True):
        body = re.sub(pattern, word, body)
    module = load(
        body, "align(16) kernarg_u32 %blob[3]",
        "private_u32 &own; global_u32 &table[] = u32[](5, 6, 7); readonly_s8 &fixed[] = s8[](1, -2);",
        head="group_u32 %tile[64]; private_u32 %mine[2];", kind=kind,
    )  # fmt: skip
    found = run(module, np.uint32([30, 31, 32]).tobytes(), dtype=np.int32)
    expected = [[i ^ 1, 12, 7, -2, 1, 0, 1, 0, 0, 11, 0, -1, 30, 31 + i % 2] for i in IDS]
    assert found[:, :14].tolist() == expected
    assert module.variable("table").get().tolist() == [5, 6, 7]


@pytest.mark.parametrize("segment", ["private", "spill", "group", "global"])
@pytest.mark.parametrize("is_indexed", [False, True])
def test_narrow_and_misaligned_accesses(segment, is_indexed):
    at = f"[%v][{'$d4+' if segment == 'global' else '$s4+'}" if is_indexed else "[%v]["
    body = f"""ld_kernarg_u32 $s4, [%zero]; cvt_u64_u32 $d4, $s4;
        st_{segment}_b128 u32x4(0x0f0e0d0c, 0x0b0a0908, 0x87860504, 0x03020100), {at}0];
        st_{segment}_u32 0xa3a2a1a0, {at}9]; st_v3_{segment}_u8 (0xb0, 0xb1, 0xb2), {at}3];
        ld_{segment}_s16 $s1, {at}6]; ld_{segment}_u16 $s2, {at}7]; ld_{segment}_f64 $d2, {at}1];
        ld_{segment}_b128 $q0, {at}0]; st_global_b128 $q0, [$d0]; st_global_f64 $d2, [$d0+16];
        st_v2_global_u32 ($s1, $s2), [$d0+24];"""
    found = run(load(body, "kernarg_u32 %zero", head=f"align(16) {segment}_u8 %v[16];"), 0, block=1)
    whole = bytes.fromhex("000102b0b1b2868708a0a1a2a30d0e0f")
    assert found.tobytes()[:32] == whole + whole[1:9] + bytes.fromhex("8687ffff87080000")


def test_dynamic_group_memory_and_the_region():
    body = """ld_kernarg_u32 $s1, [%more]; mad_u32 $s2, $s0, 4, $s1; st_group_u32 9, [%fixed];
        st_group_u32 $s0, [$s2]; amd_gcn_region_alloc 256; shl_u32 $s3, $s0, 2;
        amd_gcn_ld_region_u32 $s4, [$s3]; add_u32 $s4, $s4, $s0; amd_gcn_st_region_u32 $s4, [$s3];
        barrier; ld_group_u32 $s2, [$s1+252]; ld_group_u32 $s3, [%fixed];"""
    kernel = load(
        body + results("$s2", "$s3", "$s4"), "kernarg_u32 %more", head="group_u32 %fixed;"
    )
    run(kernel, sw.LocalMemory(256))
    assert run(kernel, sw.LocalMemory(256))[:, :3].tolist() == [[63, 9, 2 * i] for i in IDS]


ATOMICS = {
    "add_u32": lambda old, x: old + x, "sub_s64": lambda old, x: old - x,
    "min_s32": min, "max_u64": lambda old, x: max(old % 2**64, x % 2**64),
    "and_b32": lambda old, x: old & x, "or_b64": lambda old, x: old | x,
    "xor_b32": lambda old, x: old ^ x, "exch_b64": lambda old, x: x,
    "wrapinc_u32": lambda old, x: 0 if old >= x % 2**32 else old + 1,
    "wrapdec_u32": lambda old, x: x if old == 0 or old > x % 2**32 else old - 1,
    "cas_b32": lambda old, x: 99 if old == x else old,
}  # fmt: skip


@pytest.mark.parametrize("segment", ["global", "group"])
def test_atomics(segment):
    place, pairs = ("[$d3]", "[$s3]")[segment == "group"], [(i % 8, i // 8 - 2) for i in range(64)]
    body = "and_b32 $s1, $s0, 7; shr_u32 $s2, $s0, 3; sub_u32 $s2, $s2, 2; shl_u32 $s3, $s0, 3;"
    body += "cvt_u64_u32 $d5, $s1; cvt_s64_s32 $d6, $s2; add_u64 $d3, $d0, 56;"
    for i, name in enumerate(ATOMICS):
        operation, type_ = name.split("_")
        (old, x, got), bits = ("$s1 $s2 $s7", "$d5 $d6 $d7")["64" in type_].split(), type_[1:]
        body += f"""atomicnoret_st_{segment}_screl_wg_b{bits} {place}, {old};
            atomic_{operation}_{segment}_scar_wave_{type_} {got}, {place}, {x}{", 99" * (operation == "cas")};
            st_global_u8 {"$s7" if bits == "32" else "$s1"}, [$d0+{16 + i}];
            atomic_ld_{segment}_scacq_wg_b{bits} {got}, {place}; memfence_scar_agent;
            {"cvt_u32_u64 $s7, $d7;" * (bits == "64")} st_global_u8 $s7, [$d0+{i}];"""
    found = run(load(body), dtype=np.int8, shared=512)
    expected = [[(f(*pair) + 128) % 256 - 128 for f in ATOMICS.values()] for pair in pairs]
    assert found[:, : len(ATOMICS)].tolist() == expected
    assert (found[:, 16 : 16 + len(ATOMICS)].T == IDS % 8).all()


def test_atomics_across_work_groups_and_on_floats():
    body = """atomicnoret_add_global_rlx_agent_u32 [&count], 1; cvt_f32_u32 $s1, $s0;
        st_v2_group_f32 (0.0f, 1e9f), [%f]; barrier; amd_gcn_atomicNoRet_add_group_rlx_wg_f32 [%f], 0.5f;
        amd_gcn_atomic_min_group_rlx_wg_f32 $s2, [%f][4], $s1; barrier;
        ld_v2_group_f32 ($s1, $s2), [%f];"""
    module = load(
        body + results("$s1", "$s2"), "", "global_u32 &count = 0;", head="group_f32 %f[2];"
    )
    found = run(module, grid=200, block=128, dtype=np.float32)
    assert found[::128, :2].tolist() == [[64, 128 * i] for i in range(200)]
    assert module.variable("count").get() == 200 * 128


FUNCTIONS = """
    signature &unary(arg_u32)(arg_u32);
    function &fibonacci(arg_u32 %r)(arg_u32 %n) {
        private_u32 %kept; ld_arg_u32 $s0, [%n]; cmp_lt_b1_u32 $c0, $s0, 2; cbr_b1 $c0, @done;
        { arg_u32 %r; arg_u32 %n; sub_u32 $s1, $s0, 1; st_arg_u32 $s1, [%n];
          call &fibonacci (%r) (%n); ld_arg_u32 $s1, [%r]; }
        st_private_u32 $s1, [%kept];
        { arg_u32 %r; arg_u32 %n; sub_u32 $s1, $s0, 2; st_arg_u32 $s1, [%n];
          call &fibonacci (%r) (%n); ld_arg_u32 $s0, [%r]; }
        ld_private_u32 $s1, [%kept]; add_u32 $s0, $s0, $s1;
        @done: st_arg_u32 $s0, [%r]; };
    indirect function &twice(arg_u32 %r)(arg_u32 %n) {
        ld_arg_u32 $s0, [%n]; alloca_align(64)_u32 $s1, $s0; alloca_u32 $s2, 4; and_b32 $s1, $s1, 63;
        st_private_u32 $s0, [$s2]; ld_private_u32 $s2, [$s2]; add_u32 $s0, $s0, $s2;
        add_u32 $s0, $s0, $s1; st_arg_u32 $s0, [%r]; ret; };
    indirect function &byte(arg_u32 %r)(arg_u32 %n) {
        mov_u32 $s1, 0; ld_arg_u8 $s0, [%n][$s1]; st_arg_u32 0, [%r]; st_arg_u8 $s0, [%r][$s1+1]; };
    function &total(arg_u32 %r[2])(arg_u32 %n, arg_u32 %rest[]) {
        ld_arg_u32 $s0, [%n]; mov_u32 $s1, 0; st_arg_u32 $s0, [%r][4];
        @more: sub_u32 $s0, $s0, 1; shl_u32 $s2, $s0, 2; ld_arg_u32 $s2, [%rest][$s2];
        add_u32 $s1, $s1, $s2; cmp_ne_b1_u32 $c0, $s0, 0; cbr_b1 $c0, @more; st_arg_u32 $s1, [%r]; };"""


def test_calls_and_switches():
    def call(how, then, to):
        return f"{{ arg_u32 %r; arg_u32 %n; st_arg_u32 $s1, [%n]; {how} (%r) (%n) {then}; ld_arg_u32 {to}, [%r]; }}"

    body = "rem_u32 $s1, $s0, 11; rem_u32 $s2, $s0, 3; ld_kernarg_u64 $d2, [%callee];"
    body += call("scall_u32 $s2", "[&fibonacci, &twice, &byte]", "$s3")
    body += call("icall_u64 $d2", "&unary", "$s4")
    body += """{ arg_u32 %r[2]; arg_u32 %n; arg_u32 %all[3]; st_arg_u32 3, [%n];
          st_v3_arg_u32 ($s0, 100, $s1), [%all]; call &total (%r) (%n, %all); ld_v2_arg_u32 ($s5, $s6), [%r]; }
        mov_u32 $s7, 0; sbr_u32 $s2 [@b, @a, @c]; @a: add_u32 $s7, $s7, 1; @b: add_u32 $s7, $s7, 10; br @d;
        @c: mov_u32 $s7, 5; @d:"""
    module = load(
        body + results("$s3", "$s4", "$s5", "$s6", "$s7"), "kernarg_u64 %callee", FUNCTIONS
    )
    fibonacci = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55]
    assert run(module, module.function_handle("twice"))[:, :5].tolist() == [
        [(fibonacci[n], 2 * n, n << 8)[i % 3], 2 * n, i + 100 + n, 3, (10, 11, 5)[i % 3]]
        for i, n in enumerate(IDS % 11)
    ]
    with pytest.raises(sw.KernelFault, match="illegal target"):
        run(module, 1)
    with pytest.raises(sw.LaunchError, match="no indirect function `fibonacci`"):
        module.function_handle("fibonacci")


def test_linking():
    own = "global_u32 &own = {};"
    library = f"""module &library:1:0:$full:$large:$zero; {own.format(20)} prog global_u32 &shared = 300;
        prog function &f(arg_u32 %r)() {{ ld_global_u32 $s0, [&own]; st_arg_u32 $s0, [%r]; }};""".encode()
    body = """{ arg_u32 %r; call &f (%r) (); ld_arg_u32 $s1, [%r]; } ld_global_u32 $s2, [&own];
        ld_global_u32 $s3, [&shared]; cvt_f32_u32 $s4, 0x1ffffff;"""
    declared = "decl prog function &f(arg_u32 %r)(); decl prog global_u32 &shared;" + own.format(1)
    main = text(body + results("$s1", "$s2", "$s3", "$s4"), "", declared).encode()
    module = sw.load([main, hsa.tool(library)])
    assert run(module)[0, :4].tolist() == [20, 1, 300, np.float32(0x1FFFFFE).view(np.uint32)]
    assert module.variables == ["own", "library::own", "shared"]
    for files, cause in (
        ([main], "`&f` is defined in none of the modules"),
        ([main, library, library], "defined in <bytes 1> too|same name"),
        (
            [main, library.replace(b"$large", b"$small")],
            r"cannot be linked with a module for \$full:\$large",
        ),
        ([main, library.replace(b"u32 &shared", b"s32 &shared")], "does not match its definition"),
    ):
        with pytest.raises(sw.LoadError, match=cause):
            sw.load(files)["k"]


LANE_OPERATIONS = """activelaneid_u32 $s2; and_b32 $s3, $s0, 1; cvt_b1_u32 $c1, $s3;
    activelanecount_u32_b1 $s3, $c1; activelanemask_v4_b64_b1 ($d2, $d3, $d4, $d5), 1;
    add_u32 $s4, $s0, 1; cmp_eq_b1_u32 $c1, $s0, 4; activelanepermute_b32 $s4, $s0, $s4, 999, $c1;
    wavebarrier; st_v3_global_u32 ($s2, $s3, $s4), [$d0]; st_v2_global_u64 ($d2, $d5), [$d0+16];"""
# Lanes leave this loop one at a time, long after others would have got a turn.
SPINNING = """st_group_u32 0, [%turn]; barrier; @spin: add_u32 $s5, $s0, 1;
    atomic_cas_group_rlx_wg_b32 $s5, [%turn], $s6, $s5; cmp_ne_b1_u32 $c0, $s5, $s6; cbr_b1 $c0, @spin;"""


@pytest.mark.parametrize("spins", [False, True])
def test_cross_lane_operations_see_the_active_lanes(spins):
    before = (
        "sub_u32 $s6, 99, $s0;" + SPINNING.replace("$s5, $s0, 1", "$s5, $s6, 1") if spins else ""
    )
    skip = "rem_u32 $s1, $s0, 3; cmp_eq_b1_u32 $c0, $s1, 0; cbr_b1 $c0, @end;"
    found = run(load(before + skip + LANE_OPERATIONS + "@end:", head="group_u32 %turn;"), block=100)
    for i in range(100):
        active = [j for j in range(i & -64, min((i & -64) + 64, 100)) if j % 3]
        source = (i & -64) + (i + 1) % 64
        mask = sum(1 << j % 64 for j in active)
        row = [active.index(i) if i % 3 else 0, sum(j % 2 for j in active)]
        row += [source if source in active and i != 4 else 999, 0, mask % 2**32, mask >> 32, 0, 0]
        assert found[i, :8].tolist() == (row if i % 3 else [0] * 8), i


PRODUCER = """cmp_ne_b1_u32 $c0, $s0, 0; cbr_b1 $c0, @made; initfbar &full; initfbar %empty;
    @made: barrier; ldf_u32 $s8, %empty; joinfbar &full; joinfbar $s8; barrier;
    and_b32 $s1, $s0, 63; shl_u32 $s1, $s1, 2; mov_u32 $s2, 0; mov_u32 $s3, 0;
    cmp_ge_b1_u32 $c0, $s0, 128; cbr_b1 $c0, @leave; cmp_ge_b1_u32 $c0, $s0, 64; cbr_b1 $c0, @produce;
    @consume: arrivefbar $s8; waitfbar &full; ld_group_u32 $s4, [%box][$s1]; add_u32 $s3, $s3, $s4;
    add_u32 $s2, $s2, 1; cmp_lt_b1_u32 $c0, $s2, 20; cbr_b1 $c0, @consume; br @leave;
    @produce: waitfbar %empty; mul_u32 $s4, $s0, $s2; st_group_u32 $s4, [%box][$s1]; arrivefbar &full;
    add_u32 $s2, $s2, 1; cmp_lt_b1_u32 $c0, $s2, 20; cbr_b1 $c0, @produce;
    @leave: leavefbar &full; leavefbar $s8; barrier; st_global_u32 $s3, [$d0];
    cmp_ne_b1_u32 $c0, $s0, 0; cbr_b1 $c0, @end; releasefbar &full; releasefbar $s8; @end:"""


def test_fbarriers():
    parts = {"declarations": "fbarrier &full;", "head": "fbarrier %empty; group_u32 %box[64];"}
    assert run(load(PRODUCER, **parts), block=192)[:64, 0].tolist() == ((IDS + 64) * 190).tolist()
    with pytest.raises(sw.KernelFault, match="deadlock"):
        run(load(PRODUCER.replace("leavefbar $s8;", ""), **parts), block=192)


def test_exception_policies():
    body = """cvt_f32_u32 $s1, $s0; setdetectexcept_u32 20; cleardetectexcept_u32 16;
        div_f32 $s1, 0.0f, $s1; getdetectexcept_u32 $s1;"""
    found = run(load(body + results("$s1"), head="enabledetectexceptions 3;"), block=128)
    assert found[:, 0].tolist() == [5] * 64 + [4] * 64
    with pytest.raises(sw.KernelFault, match=r"`invalid_operation`\n.*line 5"):
        run(load(body, head="enablebreakexceptions 1;"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('loc 12 "a.cl"; debugtrap_u32 1;', "a trap\n  near a.cl:12"),
        ("sbr_u32 $s0 [@a]; @a:", "illegal target"),
        ("st_global_u32 1, [0];", "illegal address"),
        ("amd_gcn_st_region_u32 1, [65533];", "region segment"),
    ],
)
def test_faults(body, message):
    with pytest.raises(sw.KernelFault, match=message):
        run(load(body))


def test_what_is_refused():
    with pytest.raises(sw.LoadError, match="line 4: `amd_gcn_b4xchg_b32` cannot run: no public"):
        load("amd_gcn_b4xchg_b32 $s0, $s0, 1;")["k"]
    with pytest.raises(sw.LoadError, match="the extension `other` is unknown"):
        load("", "", 'extension "other";')["k"]
    kernel = sw.compile("__global__ void k() {}")["k"]
    with pytest.raises(sw.LaunchError, match="only HSAIL kernels can have partial blocks"):
        kernel[sw.WorkItems(100), 64]()


@pytest.mark.parametrize("bits", [32, 64])
def test_signals_and_queues(bits):
    """Each work-item sends a packet through a small queue, once the host has said so."""
    body = """ld_kernarg_SIG $d1, [%go]; ld_kernarg_uW A1, [%queue];
        signal_waittimeout_gte_rlx_sW_SIG A2, $d1, 9, 100; signal_wait_eq_scacq_sW_SIG A2, $d1, -3;
        addqueuewriteindex_global_rlx_u64 $d2, [A1], 1;
        @full: ldqueuereadindex_scacq_u64 $d3, [A1]; sub_u64 $d3, $d2, $d3; cmp_ge_b1_u64 $c0, $d3, 4; cbr_b1 $c0, @full;
        ld_global_uW A2, [A1+8]; expand_v2_b32_b64 ($s1, $s2), $d2; and_b32 $s1, $s1, 3; cvt_uW_u8 A3, $s1;
        mad_uW A2, A3, 64, A2; st_global_u32 $s0, [A2+8]; atomicnoret_st_global_screl_system_b32 [A2], 4;
        ld_global_SIG $d3, [A1+16]; signalnoret_add_screl_sW_SIG $d3, 1;"""

    def spelt(body):
        body = body.replace("SIG", f"sig{bits}").replace("W", str(bits))
        return re.sub(r"A(?=\d)", "$s2" if bits == 32 else "$d2", body)

    options = {"kind": SMALL} if bits == 32 else {}
    parameters = spelt("kernarg_SIG %go, kernarg_uW %queue")
    go, queue = sw.Signal(bits=bits), sw.Queue(4, bits=bits)
    kernel = load(spelt(body), parameters, **options)["k"]
    with ThreadPoolExecutor() as pool:
        launch = pool.submit(run, kernel, go, queue, grid=10, block=1)
        assert queue.take(0.1) is None
        go.value = -3
        packets = [queue.take(60) for _ in range(10)]
        launch.result()
    assert sorted(packet[8] for packet in packets) == list(range(10))
    assert queue.doorbell.wait("eq", 9, 0) and not queue.doorbell.wait("lt", 9, 0.01)

    body = """ld_kernarg_SIG $d1, [%go]; ld_kernarg_uW A1, [%queue];
        signal_exch_scar_bW_SIG A2, $d1, 12; signalnoret_xor_rlx_bW_SIG $d1, A2;
        signal_ld_scacq_bW_SIG A2, $d1; signal_cas_rlx_bW_SIG A3, $d1, -15, 40; signalnoret_sub_rlx_sW_SIG $d1, A2;
        ldqueuewriteindex_rlx_u64 $d2, [A1]; casqueuewriteindex_scar_u64 $d3, [A1], $d2, 30;
        ldqueuewriteindex_global_scacq_u64 $d3, [A1]; stqueuereadindex_screl_u64 [A1], $d3;
        add_u64 $d3, $d3, $d2; stqueuewriteindex_rlx_u64 [A1], $d3;"""
    run(load(spelt(body), parameters, **options), go, queue, block=1)
    assert (go.value, queue.read_index, queue.write_index) == (55, 30, 40)
    with pytest.raises(sw.LaunchError, match=f"sig{bits}, which cannot take this Signal"):
        run(kernel, sw.Signal(bits=96 - bits), queue)


def test_the_benchmarks_kernels(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    cases = runpy.run_path(BENCHMARKS / "hsail_kernels.py")["cases"](1024, 30)
    for name, (grid, block, inputs, count, expected) in cases.items():
        found = np.zeros_like(expected)
        sw.load(BENCHMARKS / f"hsail/{name}.hsail")[name][grid, block](*inputs, found, count)
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_the_command_line(tmp_path):
    def softwarp(*words):
        command = [sys.executable, "-m", "softwarp", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    source = BENCHMARKS / "hsail/vector_add.hsail"
    np.save(tmp_path / "x.npy", np.arange(8, dtype=np.float32))
    assert softwarp("asm", source, "-o", "k.brig").returncode == 0
    assert hsa.tool(softwarp("disasm", "k.brig").stdout) == hsa.tool(source.read_text())
    report = json.loads(softwarp("inspect", "k.brig", "--json").stdout)
    assert [p["type"] for p in report["kernels"][0]["parameters"]] == ["u64", "u64", "u64", "s32"]
    softwarp("launch", "k.brig", "vector_add", "--items", "5", "--block", "4", *["x.npy"] * 3, "8")
    assert np.load(tmp_path / "x.npy").tolist() == [0, 2, 4, 6, 8, 5, 6, 7]
    (tmp_path / "bad.hsail").write_text(text("ret $s0;"))
    failed = softwarp("asm", "bad.hsail", "-o", "bad.brig")
    assert failed.returncode == 2 and "bad.hsail, line 4" in failed.stderr
    assert not (tmp_path / "bad.brig").exists()


def test_every_opcode_that_runs_is_tested():
    texts = [
        path.read_text()
        for path in Path(__file__).parent.glob("*.py")
        if path.stem != "test_format"
    ]
    texts += [form for group in test_arithmetic.GROUPS.values() for form in group]
    words = set(re.findall(r"\w+", " ".join(texts)))
    stems = {"_".join(word.split("_")[:n]) for word in words for n in (1, 3, 4)}
    named = {found[0].opcode for s in stems if not isinstance(found := parse_mnemonic(s), str)}
    assert coverage_hsail.RUNNING - named == set()


def test_the_page_is_current():
    assert coverage_hsail.PAGE.read_text() == coverage_hsail.page(), "run `make docs`"
