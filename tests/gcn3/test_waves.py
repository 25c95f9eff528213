"""Lanes, masks, modes and control flow."""

import re
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from conformance import numbers
from support import coverage_gcn3, variants

import softwarp as sw
from gcn3 import test_memory
from gcn3.running import LANES, assert_equal, built, load, run
from gcn3.test_arithmetic import model_of

L = LANES
EVEN = "s_mov_b32 exec_lo, 0x55555555; s_mov_b32 exec_hi, 0x55555555;"
SEVENS = "v_mov_b32 v10, 7;"
ARRAY = "".join(f"v_add_u32 v{20 + i}, vcc, {100 * i}, v0;" for i in range(4))
HERE = "s_getpc_b64 s[20:21]; 1: s_add_u32 s20, s20, {0}-1b; s_addc_u32 s21, s21, 0;"
CASES = {
    "inactive lanes keep their values": (SEVENS + EVEN + "v_mov_b32 v10, v0", np.where(L % 2, 7, L)),
    "compares clear inactive lanes": ("s_mov_b64 vcc, -1;" + EVEN + "v_cmp_t_u32 vcc, v0, v0; s_mov_b64 exec, -1; v_mov_b32 v10, vcc_hi", 0x55555555),
    "so do carries": ("s_mov_b64 exec, 6; v_add_u32 v9, vcc, -1, v0; s_mov_b64 exec, -1; v_mov_b32 v10, vcc_lo", 6),
    "flags as sources": ("s_mov_b64 vcc, 0; s_cmp_eq_u32 0, 0; s_lshl_b32 s20, src_scc, 2; s_add_u32 s20, s20, src_vccz; s_add_u32 s20, s20, src_execz; v_mov_b32 v10, s20", 5),
    "first active lane": ("s_mov_b64 exec, 48; v_readfirstlane_b32 s20, v1; s_mov_b64 exec, -1; v_mov_b32 v10, s20", 16),
    "or lane 0": ("v_add_u32 v9, vcc, 9, v0; s_mov_b64 exec, 0; v_mov_b32 v9, 1; v_readfirstlane_b32 s20, v9; s_mov_b64 exec, -1; v_mov_b32 v10, s20", 9),
    "lanes by number ignore EXEC": (SEVENS + "s_mov_b64 exec, 1; v_mov_b32 v1, 0; s_mov_b32 s21, 104; v_readlane_b32 s20, v1, s21; v_writelane_b32 v10, s20, 63", np.where(L == 63, 160, 7)),
    "backward permutation": (EVEN + "v_mul_u32_u24 v6, 6, v0; v_mov_b32 v10, 0; ds_bpermute_b32 v10, v6, v1 offset:8", np.where((L % 2 == 0) & (L % 4 == 0), 4 * ((6 * L + 8) // 4 % 64), 0)),
    "forward permutation": ("v_lshlrev_b32 v6, 3, v0; ds_permute_b32 v10, v6, v0", np.where(L % 2, 0, 32 + L // 2)),
    "swizzle of quads": ("ds_swizzle_b32 v10, v0 offset:swizzle(QUAD_PERM,3,3,0,1)", L // 4 * 4 + np.tile([3, 3, 0, 1], 16)),
    "swizzle of bits": ('ds_swizzle_b32 v10, v0 offset:swizzle(BITMASK_PERM,"01pip")', L & 32 | 8 | (L & 7) ^ 2),
    "relative source": (ARRAY + "s_mov_b32 m0, 2; v_movrels_b32 v10, v21", L + 300),
    "relative source past the end": (ARRAY + "s_mov_b32 m0, 200; v_movrels_b32 v10, v21", L),
    "relative destination": (ARRAY + "s_load_dword s20, s[10:11], 0; s_add_u32 m0, s20, 1;" + EVEN + "v_movreld_b32 v9, 5", np.where(L % 2, 0, 5)),
    "both relative": (ARRAY + "s_mov_b32 m0, 3; v_movrelsd_b32 v7, v20", L + 300),
    "relative scalars": ("s_mov_b64 s[22:23], -2; s_mov_b32 m0, 2; s_movrels_b64 s[24:25], s[20:21]; s_movreld_b64 s[26:27], s[24:25]; s_movrels_b32 s30, s26; s_movreld_b32 s31, s30; v_mov_b32 v10, s33", -2),
    "indexing mode": (ARRAY + "s_set_gpr_idx_on 1, gpr_idx(SRC0,DST); v_add_u32 v8, vcc, v20, v20; s_set_gpr_idx_idx 3; s_set_gpr_idx_mode gpr_idx(SRC1); v_add_u32 v9, vcc, v9, v20; s_set_gpr_idx_off; v_add_u32 v10, vcc, v9, v20", 4 * L + 400),
    "skipping": (SEVENS + "s_setvskip 4, 2; v_mov_b32 v10, 1; v_cmpx_f_u32 vcc, v0, v0; s_mov_b32 s20, 30; s_setvskip 4, 1; v_add_u32 v10, vcc, s20, v10", 37),
    "inline constants of 64 bits": ("v_add_f64 v[9:10], 0.5, 2.0; s_lshr_b64 s[20:21], -16, 60; v_add_u32 v10, vcc, s20, v10", 0x40040000 + 15),
    "of 16 bits": ("v_mov_b32 v9, 0x3c00; v_add_f16 v10, -4.0, v9", 0xC200),
    "and of 1/(2 pi)": ("v_mul_f64 v[9:10], 0.15915494309189532, 1.0; v_xor_b32 v10, 0.15915494, v10", 0x3FC45F30 ^ 0x3E22F983),
    "a double's literal is its upper half": ("v_cvt_i32_f64 v10, 0x40590000", 100),
    "and an integer's its lower": ("s_mov_b64 s[20:21], 0x80000000; s_or_b32 s20, s20, s21; v_mov_b32 v10, s20", 2**31),
    "a branch beyond 32 KiB": (SEVENS + "s_branch far; v_mov_b32 v10, 1; back: s_branch out; .fill 20000, 4, 0xbf800000; far: v_add_u32 v10, vcc, 1, v10; s_branch back; out:", 8),
    "calls": (SEVENS + HERE.format("f") + "s_swappc_b64 s[30:31], s[20:21]; s_swappc_b64 s[30:31], s[20:21]; s_branch out; f: v_add_u32 v10, vcc, v10, v10; s_setpc_b64 s[30:31]; out:", 28),
    "fork and join": ("s_getreg_b32 s22, hwreg(HW_REG_MODE, 29, 3); v_cmp_gt_u32 vcc, 9, v0; s_cbranch_i_fork vcc, a; v_mov_b32 v10, 1; s_branch b; a: v_mov_b32 v10, 2; b: s_cbranch_join s22; s_bcnt1_i32_b64 s23, exec; s_mov_b64 exec, -1; v_add_u32 v10, vcc, s23, v10", 1 + (L < 9) + 55),
    "fork to an address": (HERE.format("a") + "v_cmp_gt_u32 vcc, 50, v0; s_cbranch_g_fork vcc, s[20:21]; v_mov_b32 v10, 1; s_branch b; a: v_mov_b32 v10, 2; b: s_cbranch_join s22", 1 + (L < 50)),
    "a loop that lanes leave one by one": ("v_mov_b32 v10, 0; v_mov_b32 v9, v0; again: v_add_u32 v10, vcc, v9, v10; v_subrev_u32 v9, vcc, 1, v9; v_cmpx_lt_i32 vcc, 0, v9; s_cbranch_execnz again", L * (L + 1) // 2),
    "the mode's rounding changes": ("s_load_dword s20, s[10:11], 0; s_add_u32 s20, s20, 1; s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s20; v_mov_b32 v9, 1; v_add_f32 v10, 1.0, v9", 0x3F800001),
    "and its subnormals": ("v_mov_b32 v9, 5; v_add_f32 v8, v9, v9; s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0; v_add_f32 v10, v9, v9; s_getreg_b32 s20, hwreg(HW_REG_MODE); v_mad_u32_u24 v10, v10, 4, v8; v_add_u32 v10, vcc, s20, v10", 10 + 0x3C0),
    "an output modifier needs IEEE mode off": ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0; v_add_f32 v9, 1.0, 1.0 mul:4; s_setreg_imm32_b32 hwreg(HW_REG_MODE, 9, 1), 0; v_add_f32 v8, v9, 1.0 mul:4; v_add_f32 v10, v8, v9 div:2", 0x40E00000),
    "the status": ("s_mov_b64 vcc, 0; s_cmp_eq_u32 0, 0; s_getreg_b32 s20, hwreg(HW_REG_STATUS, 0, 11); v_mov_b32 v10, s20", 0x401),
    "the clock advances": ("s_memtime s[20:21]; again: s_sleep 1; s_memrealtime s[22:23]; s_cmp_eq_u64 s[20:21], s[22:23]; s_cbranch_scc1 again; s_sub_u32 s20, s22, s20; s_subb_u32 s20, s23, s21; v_mov_b32 v10, s20", 0),
    "what has no effect": (SEVENS + "s_nop 1; s_wakeup; s_setprio 1; s_icache_inv; s_incperflevel 0; s_decperflevel 0; s_ttracedata; s_trap 3; v_nop; v_clrexcp; ds_nop; s_waitcnt 0;"
        "s_dcache_inv; s_dcache_wb; s_dcache_inv_vol; s_dcache_wb_vol; buffer_wbinvl1; buffer_wbinvl1_vol; s_atc_probe 0, s[8:9], 0; s_atc_probe_buffer 0, s[0:3], 0;"
        "s_cbranch_cdbgsys out; s_cbranch_cdbguser out; s_cbranch_cdbgsys_or_user out; s_cbranch_cdbgsys_and_user out; v_add_u32 v10, vcc, 1, v10; out:", 8),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    assert_equal(run(CASES[case][0]), CASES[case][1])


BRANCHES = {"s_cbranch_scc0": 0, "s_cbranch_scc1": 1, "s_cbranch_vccz": 0, "s_cbranch_vccnz": 1, "s_cbranch_execz": 0, "s_cbranch_execnz": 1}  # fmt: skip


@pytest.mark.parametrize("name", BRANCHES)
def test_conditional_branches(name):
    for state in (0, 1):
        body = f"s_load_dwordx2 vcc, s[10:11], 0; s_and_b64 exec, vcc, vcc; s_mov_b32 s20, 1; {name} out; s_mov_b32 s20, 0; out:"
        assert_equal(
            run(body, np.array([state << 63], np.uint64), ["s20"]), int(state == BRANCHES[name])
        )


SAVING = {
    "s_and_saveexec_b64": 0b1000, "s_or_saveexec_b64": 0b1110, "s_xor_saveexec_b64": 0b0110, "s_andn2_saveexec_b64": 0b0100,
    "s_orn2_saveexec_b64": 0b1101, "s_nand_saveexec_b64": 0b0111, "s_nor_saveexec_b64": 0b0001, "s_xnor_saveexec_b64": 0b1001,
}  # fmt: skip


@pytest.mark.parametrize("name", SAVING)
def test_saving_exec_in_the_source(name):
    found = run(
        f"{SEVENS} s_mov_b64 exec, 10; s_mov_b64 s[20:21], 12; {name} s[20:21], s[20:21]; v_mov_b32 v10, s20"
    )
    assert found[:4].tolist() == [10 if SAVING[name] >> lane & 1 else 7 for lane in range(4)]


@pytest.mark.parametrize("seed", range(12))
def test_random_games_with_masks(seed):
    """Whatever is done to EXEC, a write changes exactly the active lanes."""
    generator, lines = np.random.default_rng(seed), []
    v, s = (
        dict.fromkeys(range(10, 14), L + 0),
        dict.fromkeys(("exec", "s[20:21]", "s[22:23]", "s[24:25]"), L >= 0),
    )
    lines += [f"v_mov_b32 v{n}, v0" for n in v] + [f"s_mov_b64 {name}, -1" for name in s]
    logic = {
        "and": np.logical_and,
        "or": np.logical_or,
        "xor": np.logical_xor,
        "andn2": np.greater,
        "orn2": np.greater_equal,
    }
    for step in range(120):
        (a, b, c), (x, y, z), kind = (
            generator.choice([*v], 3),
            generator.choice([*s], 3),
            generator.integers(7),
        )
        if kind < 3:
            lines.append(f"v_mad_u32_u24 v{a}, v{b}, 3, v{c}")
            v[a] = np.where(s["exec"], (v[b] % 2**24 * 3 + v[c]) % 2**32, v[a])
        elif kind == 3 and x != "exec":
            lines.append(f"v_and_b32 v9, {1 << step % 6}, v{a}; v_cmp_ne_u32 {x}, 0, v9")
            s[x] = s["exec"] & (v[a] >> step % 6 & 1 == 1)
        elif kind == 4:
            lines.append(f"s_mov_b64 {x}, {y}; s_cbranch_vccz next{step}; s_nop 0; next{step}:")
            s[x] = s[y]
        else:
            name = generator.choice([*logic])
            lines.append(f"s_{name}_b64 {x}, {y}, {z}")
            s[x] = logic[name](s[y], s[z])
    assert_equal(run(";".join(lines), results=[f"v{n}" for n in v]), [*v.values()])


def test_sdwa():
    parts = {"BYTE_0": (0, 8), "BYTE_1": (8, 8), "BYTE_2": (16, 8), "BYTE_3": (24, 8), "WORD_0": (0, 16), "WORD_1": (16, 16), "DWORD": (0, 32)}  # fmt: skip
    data = np.random.default_rng(0).integers(0, 2**32, 64, np.uint32)
    x, lines, expected = data.astype(object), [], []

    def part(value, name, signed):
        bits = value >> parts[name][0] & 2 ** parts[name][1] - 1
        return numbers.signed(bits, parts[name][1]) if signed else bits

    for i, (selection, unused) in enumerate(product(parts, ("PAD", "SEXT", "PRESERVE"))):
        first, second, (at, width) = [*parts][i % 7], [*parts][i * 3 % 7], parts[selection]
        sources = "sext(v9), v8" if i % 2 else "v9, sext(v8)"
        lines.append(
            f"v_mov_b32 v{20 + i}, v8; v_sub_u32_sdwa v{20 + i}, vcc, {sources} dst_sel:{selection} dst_unused:UNUSED_{unused} src0_sel:{first} src1_sel:{second}"
        )
        result = (part(x, first, i % 2) - part(~x, second, 1 - i % 2)) % 2**width
        rest = ~x & ~(2**width - 1 << at) if unused == "PRESERVE" else 0
        expected.append(
            (numbers.signed(result, width) if unused == "SEXT" else result) << at | rest
        )
    found = run(
        "flat_load_dword v9, v[4:5]; v_not_b32 v8, v9;" + ";".join(lines),
        data,
        [f"v{20 + i}" for i in range(21)],
    )
    assert_equal(found, expected)
    assert_equal(
        run(
            "v_mov_b32 v9, 0xc0003c00; v_sub_f16_sdwa v10, |v9|, -v9 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:WORD_0"
        ),
        0x42000000,
    )


DPP = {
    "quad_perm:[2,3,0,1]": L ^ 2, "row_shl:3": np.where(L % 16 < 13, L + 3, -1), "row_shr:15": np.where(L % 16 == 15, L - 15, -1),
    "row_ror:5": L // 16 * 16 + (L - 5) % 16, "wave_shl:1": np.where(L < 63, L + 1, -1), "wave_shr:1": L - 1, "wave_rol:1": (L + 1) % 64,
    "wave_ror:1": (L - 1) % 64, "row_mirror": L // 16 * 16 + 15 - L % 16, "row_half_mirror": L // 8 * 8 + 7 - L % 8,
    "row_bcast:15": L // 16 * 16 - 1, "row_bcast:31": L // 32 * 32 - 1,
}  # fmt: skip


@pytest.mark.parametrize("control", DPP)
def test_dpp_reads_before_it_writes(control):
    sources, active = DPP[control], L != 20
    valid, enabled = (sources >= 0) & active[sources], active & (L // 16 != 2) & (L % 16 // 4 != 0)
    step = f"v_sub_u32_dpp v{{0}}, vcc, v{{0}}, v0 {control} row_mask:0xb bank_mask:0xe"
    found = run(
        f"v_mov_b32 v10, v1; v_mov_b32 v11, v1; s_bitset0_b64 exec, 20; {step.format(10)}; {step.format(11)} bound_ctrl:1",
        results=("v10", "v11"),
    )
    assert_equal(
        found,
        [
            np.where(enabled & valid, 4 * sources - L, 4 * L),
            np.where(enabled, 4 * sources * valid - L, 4 * L),
        ],
    )


DIVISIONS = {
    "f32": """v_div_scale_f32 v20, s[20:21], v12, v12, v10; v_div_scale_f32 v21, vcc, v10, v12, v10; v_rcp_f32 v22, v20; v_fma_f32 v23, -v20, v22, 1.0
        v_fma_f32 v22, v23, v22, v22; v_mul_f32 v23, v21, v22; v_fma_f32 v24, -v20, v23, v21; v_fma_f32 v23, v24, v22, v23; v_fma_f32 v20, -v20, v23, v21
        v_div_fmas_f32 v20, v20, v22, v23; APART; v_div_fixup_f32 v10, v20, v12, v10""",
    "f64": """v_div_scale_f64 v[20:21], s[20:21], v[12:13], v[12:13], v[10:11]; v_rcp_f64 v[22:23], v[20:21]; v_fma_f64 v[24:25], -v[20:21], v[22:23], 1.0
        v_fma_f64 v[22:23], v[22:23], v[24:25], v[22:23]; v_fma_f64 v[24:25], -v[20:21], v[22:23], 1.0; v_fma_f64 v[22:23], v[22:23], v[24:25], v[22:23]
        v_div_scale_f64 v[24:25], vcc, v[10:11], v[12:13], v[10:11]; v_mul_f64 v[26:27], v[24:25], v[22:23]; v_fma_f64 v[20:21], -v[20:21], v[26:27], v[24:25]
        v_div_fmas_f64 v[20:21], v[20:21], v[22:23], v[26:27]; APART; v_div_fixup_f64 v[10:11], v[20:21], v[12:13], v[10:11]""",
}


@pytest.mark.parametrize(
    "apart", ["s_nop 0", "s_mov_b64 exec, exec"], ids=["whole", "step by step"]
)
@pytest.mark.parametrize("type_", DIVISIONS)
def test_division_is_correctly_rounded(type_, apart):
    size, generator = int(type_[1:]) // 8, np.random.default_rng(0)
    pairs = generator.integers(0, 2 ** (8 * size), (64 * 2000, 2), f"u{size}")
    pairs[: 15 * 15] = list(product(numbers.edges(type_), repeat=2))
    pairs[-30000:] >>= generator.integers(0, 14, (30000, 2), f"u{size}")
    given, found = (
        np.zeros((len(pairs), 2, 8 // size), f"f{size}"),
        np.zeros((len(pairs), 16 // size), f"f{size}"),
    )
    given[:, :, 0] = pairs.view(given.dtype)
    start = "v_mad_u32_u24 v0, s12, 64, v0; v_mad_u64_u32 v[4:5], vcc, v0, 16, s[10:11]; v_mad_u64_u32 v[2:3], vcc, v0, 16, s[8:9]; flat_load_dwordx4 v[10:13], v[4:5]"
    load(
        f"{start}; {DIVISIONS[type_].replace('APART', apart)}; flat_store_dwordx2 v[2:3], v[10:11]"
    )[2000, 64](found, given)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(found[:, 0], given[:, 0, 0] / given[:, 1, 0])


@pytest.mark.parametrize("variant", ["default", "no-optimisation", "no-bypass_scheduler", "avx2"])
def test_barriers_and_a_partial_wave(variant, monkeypatch):
    variants.select(monkeypatch, variant)
    body = "ds_write_b32 v1, v0; s_barrier; v_sub_u32 v6, vcc, 4 * 149, v1; ds_read_b32 v10, v6; flat_store_dword v[4:5], v10"
    data = np.full(200, 999, np.uint32)
    load(body)[1, 150](np.zeros(1), data)
    assert data.tolist() == [*range(149, -1, -1), *[999] * 50]


def test_a_wave_can_spin_on_another():
    body = """v_mov_b32 v6, 0; ds_write_b32 v6, v6; s_barrier; v_readfirstlane_b32 s20, v0; s_cmp_eq_u32 s20, 0; s_cbranch_scc1 spin; v_mov_b32 v7, 5; ds_write_b32 v6, v7
        spin: ds_read_b32 v10, v6; v_cmp_eq_u32 vcc, 0, v10; s_cbranch_vccnz spin"""
    assert_equal(run(body, block=128), 5)


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        ("again: s_branch again", sw.KernelTimeout, "timeout"),
        ("s_trap 2", sw.KernelFault, "a trap\n  near .*s_trap 2"),
        ("s_setpc_b64 s[8:9]", sw.KernelFault, "an illegal target"),
        ("s_nop 0; .long 0xbfff0000", sw.LoadError, r"offset 0x\w+ \(k\+0x2c\): the SOPP opcode 127 is undefined"),
        ("s_branch 1; s_mov_b32 s20, 0xbf800000 + 1", sw.LoadError, r"\(k\+0x28\): a branch into the middle of an instruction, at offset 0x\w+"),
        ("s_branch 30000", sw.LoadError, "a branch out of the code"),
        ("image_load v[0:3], v[0:3], s[0:7] dmask:0xf", sw.LoadError, "`image_load .*` cannot run: images"),
        ("exp mrt0 off, off, off, off", sw.LoadError, "`exp .*graphics"),
        (".long 0xbe830101", sw.LoadError, "is misaligned"),
        ("s_getreg_b32 s20, hwreg(HW_REG_HW_ID)", sw.LoadError, "only MODE"),
    ],
)  # fmt: skip
def test_errors(body, error, message):
    with pytest.raises(error, match=message):
        sw.load(built(body))["k"].launch(1, 64, np.zeros(64), np.zeros(64), timeout=0.2)


def test_every_instruction_that_runs_has_a_test():
    named = set(
        re.findall(r"\w+", "".join(path.read_text() for path in Path(__file__).parent.glob("*.py")))
    )
    running = {name for _, name, refusal in coverage_gcn3.outcomes() if not refusal}
    assert {name for name in running - named - test_memory.TESTED if not model_of(name)} == set()


def test_the_page_is_current():
    assert coverage_gcn3.PAGE.read_text() == coverage_gcn3.page(), "run `make docs`"
