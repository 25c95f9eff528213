"""The PTX version and the target that each form of an instruction needs, beyond 3.1 and sm_30."""

import re
from functools import lru_cache

Version = tuple[int, int]

_LONGEST_FORM = 200
_HALF, _BRAIN = r".*\.f16(x2)?\b", r".*\.bf16(x2)?\b"
_ATOMIC, _ACCESS = r"(atom|red)\b.*", r"(ld|ldu|st)\b.*"
_EIGHT_BIT_CONVERSION = r"cvt\b.*\.e(4m3|5m2)x2"
_MMA, _WMMA = r"mma\b.*", r"wmma\b.*"

# A form needs what every pattern that matches its start needs. The oldest targets have no entry.
_TABLE = {
    # Integers and bits.
    r"(add|sub|mad)c?\b.*\.cc\b.*64": (4.3, 0),
    r"shf\b": (3.1, 32),
    r"lop3\b": (4.3, 50),
    r"lop3\.(and|or)\b": (8.2, 70),
    r"dp[24]a\b": (5.0, 61),
    r"fns\b": (6.0, 0),
    r"(szext|bmsk)\b": (7.6, 70),
    r"(add|min|max)\b.*\.[su]16x2|(min|max)\b.*\.relu": (8.0, 90),
    # Floats.
    r"rsqrt\b.*\.ftz.*\.f64": (4.0, 0),
    r"tanh\b": (7.0, 75),
    r"(min|max)\b.*\.NaN": (7.0, 80),
    r"(min|max)\b.*\.xorsign": (7.2, 86),
    r"(add|sub|mul|fma)\b.*\.f32x2": (8.6, 100),
    rf"(add|sub|mul|fma|set|setp)\b{_HALF}": (4.2, 53),
    rf"set\b.*\.[su](16|32)\b{_HALF}$": (6.5, 53),
    rf"neg\b{_HALF}": (6.0, 53),
    rf"abs\b{_HALF}": (6.5, 53),
    rf"ex2\b{_HALF}": (7.0, 75),
    rf"(min|max)\b{_HALF}|fma\b.*\.relu|(fma|neg|abs|min|max)\b{_BRAIN}": (7.0, 80),
    rf"(add|sub|mul|set|setp|ex2|tanh|atom|red)\b{_BRAIN}": (7.8, 90),
    r"fma\b.*\.oob": (8.1, 90),
    # Conversions.
    r"cvt\.pack\b": (6.5, 72),
    r"cvt\.pack\b.*\.[su][24]\b": (6.5, 75),
    r"cvt\b.*\.(relu|f16x2|bf16|bf16x2|tf32)\b": (7.0, 80),
    r"cvt\b.*\.f32\.bf16\b": (7.1, 80),
    r"cvt\b.*(\.bf16\.(?!f32)[sufb]\w*\d|\.(?!f32)[suf]\d+\.bf16|\.ftz.*\.bf16$)": (7.8, 90),
    r"cvt\.r[nz]\b.*\.tf32": (7.8, 90),
    _EIGHT_BIT_CONVERSION: (7.8, 89),
    r"cvt\b.*\.satfinite.*\.(b?f16(x2)?|tf32)\.f32": (8.1, 70),
    r"cvt\.r[nz]\b.*\.satfinite.*\.tf32": (8.6, 100),
    # Memory.
    r"ld\b.*\.nc\b": (3.1, 32),
    rf"{_ACCESS}\.(weak|relaxed|acquire|release)\b": (6.0, 70),
    rf"{_ACCESS}\.L1::": (7.4, 70),
    r".*\.L2::(64|128)B": (7.4, 75),
    r".*\.L2::(256B|cache_hint)|prefetch\b.*::evict": (7.4, 80),
    r"(applypriority|discard|createpolicy)\b": (7.4, 80),
    r"(isspacep|cvta)\b.*\.param": (7.7, 70),
    r"(?!cp\.async\.c).*\.shared::cta": (7.8, 0),
    r".*(\.|::)cluster\b": (7.8, 90),
    r".*\.mmio\b": (8.2, 70),
    r".*\.param::": (8.3, 0),
    r"(ld|ldu|st|mov)\b.*\.b128": (8.3, 70),
    rf"{_ACCESS}\.sys\b.*\.b128": (8.4, 70),
    rf"{_ACCESS}\.(v8\.[bsuf]32|v4\.[bsuf]64|L2::evict)": (8.8, 100),
    r"(alloca|stacksave|stackrestore)\b": (7.3, 52),
    r"cp\.async\b": (7.0, 80),
    # Atomics and fences.
    rf"{_ATOMIC}\.(and|or|xor|min|max)\b.*64": (3.1, 32),
    rf"{_ATOMIC}\.(f64|cta|gpu|sys)\b": (5.0, 60),
    rf"{_ATOMIC}\.(relaxed|acquire|release|acq_rel)\b": (6.0, 70),
    rf"{_ATOMIC}\.f16x2": (6.2, 60),
    rf"{_ATOMIC}\.[fb]16\b": (6.3, 70),
    rf"{_ATOMIC}\.v[248]\b": (8.1, 90),
    rf"{_ATOMIC}\.b128": (8.3, 90),
    r"fence\b": (6.0, 70),
    r"(fence|membar)\.proxy": (7.5, 60),
    r"fence\.(acquire|release)\b": (8.6, 90),
    # Synchronisation.
    r"barrier\b|(bar\.warp|shfl|vote)\b.*\.sync|brx\.idx": (6.0, 0),
    r"(bar|barrier)\.cta": (7.8, 0),
    r"match\b": (6.0, 70),
    r"activemask\b": (6.2, 0),
    r"nanosleep\b": (6.2, 70),
    r"(redux|mbarrier)\b": (7.0, 80),
    r"mbarrier\b.*\.parity": (7.1, 80),
    r"mbarrier\.try_wait": (7.8, 90),
    r"mbarrier\b.*\.(acquire|release|cta)\b": (8.0, 80),
    r"mbarrier\b.*\.relaxed": (8.6, 90),
    # Tensor cores.
    _WMMA: (6.0, 70),
    rf"{_WMMA}\.(m8n32k16|m32n8k16)": (6.1, 70),
    rf"{_WMMA}\.aligned": (6.3, 70),
    rf"{_WMMA}\.[su](8|32)\b": (6.3, 72),
    rf"{_WMMA}\.(m8n8k32|m8n8k128)": (6.3, 75),
    rf"{_WMMA}\.(m8n8k4|m16n16k8|bf16)": (7.0, 80),
    _MMA: (6.4, 70),
    rf"{_MMA}\.(m16n8k8|m8n8k16|m8n8k32)\b|ldmatrix\b": (6.5, 75),
    rf"{_MMA}\.m8n8k128": (7.0, 75),
    rf"{_MMA}\.(f64|bf16|tf32|m16n8k(4|16|32|64|128|256))\b": (7.0, 80),
    r"mma\.sp\b|w?mma\b.*\.and\b": (7.1, 80),
    r"movmatrix\b": (7.8, 75),
    rf"{_MMA}\.m16n8k\d+.*\.f64": (7.8, 90),
    rf"{_MMA}\.e(4m3|5m2)": (8.4, 89),
    r"mma\.sp::ordered_metadata": (8.5, 80),
    rf"{_MMA}(\.m16n8k16|\.f16)\b.*\.e(4m3|5m2)": (8.7, 89),
    # Textures and surfaces.
    r"txq\.(array_size|num_mipmap_levels|num_samples)|suq\.array_size": (4.1, 0),
    r"suq\.memory_layout": (4.2, 0),
    rf"tex\b{_HALF}": (4.2, 53),
    r"txq\.level|tld4\b.*\.(a2d|a?cube)|tex\.grad\.a?cube": (4.3, 0),
    r"sured\b.*\.(min|max)\b.*64": (8.1, 50),
    # Special registers.
    r"%pm\d_64": (4.0, 50),
    r"%(total|dynamic)_smem_size": (4.1, 0),
    r"%clock_hi": (5.0, 0),
    r"%reserved_smem_offset": (7.6, 80),
    r"%current_graph_exec": (8.0, 50),
    r"%(n?clusterid|cluster_|is_explicit_cluster)": (7.8, 90),
    r"%aggr_smem_size": (8.1, 90),
    # Clusters, and the engines.
    r"(mapa|getctarank|griddepcontrol|stmatrix)\b": (7.8, 90),
    r"barrier\.cluster\b.*\.(acquire|release|relaxed)": (8.0, 90),
    r"(elect|wgmma|setmaxnreg|cp(\.reduce)?\.async\.bulk)\b|mbarrier\b.*_tx\b": (8.0, 90),
    r"fence\.(mbarrier_init|proxy\.async)|prefetch\b.*\.tensormap": (8.0, 90),
    r"(st|red)\.async|multimem\b": (8.1, 90),
    r"wgmma\.mma_async\.sp": (8.2, 90),
    r"tensormap\b|fence\.proxy\.tensormap": (8.3, 90),
    r"wgmma\b.*\.(u8\.s8|s8\.u8)": (8.4, 90),
    r"cp\.async\.bulk(\.tensor\.\dd)?\.shared::cta\.global|fence\b.*\.sync_restrict": (8.6, 90),
    r"(tcgen05|clusterlaunchcontrol|st\.bulk)\b|.*\.(cp_mask|cta_group|tile::|im2col::)": (
        8.6,
        100,
    ),
    r"redux\b.*\.f32|.*\.(e2m1|e2m3|e3m2|ue8m0)x2|.*\.swizzle_atomicity": (8.6, 100),
    r"(add|sub|fma)\b.*\.f32\.b?f16": (8.6, 100),
    r"(ld|st)matrix\b.*\.b8": (8.6, 100),
    r"tcgen05\b.*\.kind::mxf4nvf4": (8.7, 100),
    r"tcgen05\b.*\.block(16|32)": (8.8, 100),
    rf"{_MMA}\.kind::": (8.7, 120),
}
# The forms that only some GPUs have, and the targets that ask for them.
_OF_SM_100 = "100a 100f 101a 101f 103a 103f 110a 110f"
_OF_SM_120 = "120a 120f 121a 121f"
_SPECIFIC = {
    r"wgmma\b": "90a",
    r"setmaxnreg\b|tensormap\.replace": f"90a {_OF_SM_100} {_OF_SM_120}",
    r"tcgen05\b|redux\b.*\.f32|cp\b.*\.(cta_group|tile::scatter4)": _OF_SM_100,
    r"cvt\b.*\.(e2m1|e2m3|e3m2|ue8m0)x2|(ld|st)matrix\b.*\.b8": f"{_OF_SM_100} {_OF_SM_120}",
    rf"{_MMA}\.kind::": _OF_SM_120,
}

# The first version that has each target.
_TARGETS = {
    32: 4.0, 37: 4.1, 50: 4.0, 52: 4.1, 53: 4.2, 60: 5.0, 61: 5.0, 62: 5.0, 70: 6.0, 72: 6.1,
    75: 6.3, 80: 7.0, 86: 7.1, 87: 7.4, 88: 9.0, 89: 7.8, 90: 7.8, 100: 8.6, 101: 8.6, 103: 8.8,
    110: 9.0, 120: 8.7, 121: 8.8,
}  # fmt: skip
_WITHOUT_MEMBERS = re.compile(r"(shfl|vote)\b(?!.*\.sync)")


def _version(number: float) -> Version:
    return divmod(round(number * 10), 10)


def spelt(version: Version) -> str:
    return ".".join(map(str, version))


def first_version_with(architecture: int) -> Version:
    return _version(_TARGETS.get(architecture, 0))


@lru_cache(maxsize=1 << 12)
def _needs_of(form: str, architecture: int) -> tuple[Version, int]:
    rows = [(0, 0), *(row for pattern, row in _TABLE.items() if re.match(pattern, form))]
    if architecture == 89 and re.match(_EIGHT_BIT_CONVERSION, form):
        rows.append((8.1, 89))  # sm_90 got them first
    return _version(max(row[0] for row in rows)), max(row[1] for row in rows)


def problem_with(form: str, version: Version, architecture: int, suffix: str = "") -> str | None:
    """A form is an opcode with its modifiers, or a special register. A suffix is `a` or `f`."""
    for pattern, names in _SPECIFIC.items():
        if (
            re.match(pattern, form[:_LONGEST_FORM])
            and f"{architecture}{suffix}" not in names.split()
        ):
            wanted = f"sm_{names.split()[0]}"
            return (
                f"needs a target such as {wanted}, and the code is for sm_{architecture}{suffix}."
                f" Build it with -arch={wanted}"
            )
    first_version, oldest = _needs_of(form[:_LONGEST_FORM], architecture)
    if oldest > architecture:
        return (
            f"needs sm_{oldest} or later, and the code is for sm_{architecture}."
            f" Build it with -arch=sm_{oldest}, or test __CUDA_ARCH__"
        )
    if first_version > version:
        return f"needs PTX {spelt(first_version)} or later, and this is PTX {spelt(version)}"
    if version >= (6, 4) and architecture >= 70 and _WITHOUT_MEMBERS.match(form):
        return "does not exist from sm_70 on; use its form with `.sync`"
    return None
