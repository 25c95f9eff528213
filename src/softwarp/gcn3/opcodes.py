"""Every opcode, with its operands.

In a table, names take consecutive opcodes, and a number says where to go on. Braces list
alternatives, as in a shell. Parentheses give the operands of the names that follow, as
`field:type`. In them, T is the last type in the name and D the first.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

FLOAT_RELATIONS = "f,lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt,tru"
INTEGER_RELATIONS = "f,lt,eq,le,gt,ne,ge,t"
_SCALAR_RELATIONS = "eq,lg,gt,ge,lt,le"

_SOP2 = """
(sdst:T ssrc0:T ssrc1:T) s_{add,sub}_u32 s_{add,sub}_i32 s_{addc,subb}_u32 s_{min,max}_{i32,u32}
  s_{cselect,and,or,xor,andn2,orn2,nand,nor,xnor}_{b32,b64} 36 s_mul_i32 42 s_absdiff_i32
(sdst:T ssrc0:T ssrc1:u32) 28 s_{lshl,lshr}_{b32,b64} s_ashr_{i32,i64} 37 s_bfe_{u32,i32,u64,i64}
(sdst:T ssrc0:u32 ssrc1:u32) 34 s_bfm_{b32,b64}
(ssrc0:T ssrc1:u32) 43 s_rfe_restore_b64 (ssrc0:b64 ssrc1:b64) 41 s_cbranch_g_fork
"""
_SOPK = f"""
(sdst:T simm16:hex) s_{{movk,cmovk}}_i32 s_cmpk_{{{_SCALAR_RELATIONS}}}_i32
  s_cmpk_{{{_SCALAR_RELATIONS}}}_u32 s_{{addk,mulk}}_i32
(sdst:b64 simm16:label) s_cbranch_i_fork (sdst:T simm16:hwreg) s_getreg_b32
(simm16:hwreg sdst:T) s_setreg_b32 (simm16:hwreg literal:T) 20 s_setreg_imm32_b32
"""
_SOP1 = """
(sdst:D ssrc0:T) s_{mov,cmov,not,wqm,brev}_{b32,b64} s_{bcnt0,bcnt1,ff0,ff1,flbit}_i32_{b32,b64}
  s_flbit_i32{,_i64} 30 s_swappc_b64 32 s_{and,or,xor,andn2,orn2,nand,nor,xnor}_saveexec_b64
  s_{quadmask,movrels,movreld}_{b32,b64} 48 s_abs_i32
(sdst:D ssrc0:b32) 22 s_sext_i32_{i8,i16} s_bitset{0,1}_{b32,b64}
(sdst:T) s_getpc_b64 (ssrc0:T) s_setpc_b64 31 s_rfe_b64
(ssrc0:b32) 46 s_cbranch_join 50 s_set_gpr_idx_idx
"""
_SOPC = f"""
(ssrc0:T ssrc1:T) s_cmp_{{{_SCALAR_RELATIONS}}}_i32 s_cmp_{{{_SCALAR_RELATIONS}}}_u32
  18 s_cmp_{{eq,lg}}_u64
(ssrc0:T ssrc1:u32) 12 s_bitcmp{{0,1}}_b32 s_bitcmp{{0,1}}_b64 (ssrc0:b32 ssrc1:u32) s_setvskip
(ssrc0:b32 ssrc1:indexing) s_set_gpr_idx_on
"""
_SOPP = """
(simm16:number) s_nop 11 s_setkill 13 s_{sethalt,sleep,setprio} 18 s_trap 20 s_{inc,dec}perflevel
(simm16:label) 2 s_branch 4 s_cbranch_{scc0,scc1,vccz,vccnz,execz,execnz}
  23 s_cbranch_cdbg{sys,user,sys_or_user,sys_and_user}
() 3 s_wakeup 10 s_barrier 19 s_icache_inv 22 s_ttracedata 27 s_endpgm_saved s_set_gpr_idx_off
(simm16:indexing) s_set_gpr_idx_mode (simm16:optional) 1 s_endpgm (simm16:counters) 12 s_waitcnt
(simm16:message) 16 s_sendmsg{,halt}
"""
_SMEM = """
(sdata:T sbase:b64 offset:b32) s_load_dword{,x2,x4,x8,x16} 16 s_store_dword{,x2,x4}
(sdata:T sbase:b128 offset:b32) 8 s_buffer_load_dword{,x2,x4,x8,x16} 24 s_buffer_store_dword{,x2,x4}
() 32 s_dcache_{inv,wb,inv_vol,wb_vol} (sdata:b64) s_mem{,real}time
(sdata:number sbase:b64 offset:b32) s_atc_probe
(sdata:number sbase:b128 offset:b32) s_atc_probe_buffer
"""
_VOP2 = """
(vdst:b32 src0:s32 src1:s32 src2:mask) v_cndmask_b32
(vdst:D src0:T src1:T) v_{add,sub,subrev,mul_legacy,mul}_f32 v_mul{,_hi}_i32_i24
  v_mul{,_hi}_u32_u24 v_{min,max}_f32 v_{min,max}_i32 v_{min,max}_u32 v_lshrrev_b32 v_ashrrev_i32
  v_{lshlrev,and,or,xor}_b32 v_mac_f32 31 v_{add,sub,subrev,mul,mac}_f16
  38 v_{add,sub,subrev,mul_lo}_u16 v_{lshl,lshr}rev_b16 v_ashrrev_i16 v_{max,min}_f16
  v_{max,min}_{u16,i16}
(vdst:T src0:T src1:n16) v_ldexp_f16
(vdst:T src0:T literal:T src1:T) 23 v_madmk_f32 36 v_madmk_f16
(vdst:T src0:T src1:T literal:T) 24 v_madak_f32 37 v_madak_f16
(vdst:T sdst:mask src0:T src1:T) 25 v_{add,sub,subrev}_u32
(vdst:T sdst:mask src0:T src1:T src2:mask) v_{addc,subb,subbrev}_u32
"""
_VOP1 = """
() v_nop 53 v_clrexcp (sdst:T src0:T) 2 v_readfirstlane_b32
(vdst:D src0:b32) 14 v_cvt_off_f32_i4 17 v_cvt_f32_ubyte{0,1,2,3}
(vdst:D src0:T) 1 v_mov_b32 3 v_cvt_{i32_f64,f64_i32,f32_i32,f32_u32,u32_f32,i32_f32}
  10 v_cvt_{f16_f32,f32_f16,rpi_i32_f32,flr_i32_f32} 15 v_cvt_{f32_f64,f64_f32}
  21 v_cvt_{u32_f64,f64_u32} v_{trunc,ceil,rndne,floor}_f64
  v_{fract,trunc,ceil,rndne,floor,exp,log,rcp,rcp_iflag,rsq}_f32 v_{rcp,rsq}_f64 v_sqrt_{f32,f64}
  v_{sin,cos}_f32 v_{not,bfrev}_b32 v_ffbh_u32 v_ffbl_b32 v_ffbh_i32
  v_{frexp_exp_i32,frexp_mant,fract}_f64 v_frexp_{exp_i32,mant}_f32 54 v_movrel{d,s,sd}_b32
  v_cvt_{f16_u16,f16_i16,u16_f16,i16_f16}
  v_{rcp,sqrt,rsq,log,exp,frexp_mant,frexp_exp_i16,floor,ceil,trunc,rndne,fract,sin,cos}_f16
  v_{exp,log}_legacy_f32
"""
_VOPC = "(sdst:mask src0:T src1:b32) 16 " + " ".join(
    [
        *(f"v_cmp{{,x}}_class_{type_}" for type_ in ("f32", "f64", "f16")),
        "(sdst:mask src0:T src1:T) 32",
        *(f"v_cmp{{,x}}_{{{FLOAT_RELATIONS}}}_f{bits}" for bits in (16, 32, 64)),
        "160",
        *(
            f"v_cmp{x}_{{{INTEGER_RELATIONS}}}_{sign}{bits}"
            for bits, x, sign in product((16, 32, 64), ("", "x"), "iu")
        ),
    ]
)
_VOP3 = """
(vdst:D src0:T src1:T src2:D) 448 v_mad{_legacy,}_f32 v_mad_{i32_i24,u32_u24}
  v_cube{id,sc,tc,ma}_f32 v_bfe_{u32,i32} v_bfi_b32 v_fma_{f32,f64} 462 v_align{bit,byte}_b32
  v_{min3,max3,med3}_{f32,i32,u32} 478 v_div_fixup_{f32,f64} 482 v_div_fmas_{f32,f64}
  490 v_mad_{f16,u16,i16} v_perm_b32 v_{fma,div_fixup}_f16
(vdst:u32 src0:b32 src1:b32 src2:u32) 461 v_lerp_u8 473 v_sad_{u8,hi_u8,u16,u32} 484 v_msad_u8
(vdst:b32 src0:f32 src1:n32 src2:n32) 477 v_cvt_pk_u8_f32
(vdst:D sdst:mask src0:T src1:T src2:D) 480 v_div_scale_{f32,f64} 488 v_mad_{u64_u32,i64_i32}
(vdst:b64 src0:b64 src1:b32 src2:b64) 485 v_{qsad,mqsad}_pk_u16_u8
(vdst:b128 src0:b64 src1:b32 src2:b128) v_mqsad_u32_u8
(vdst:b32 src0:f32 src1:n32) 496 v_cvt_pkaccum_u8_f32
(vdst:T src1:T src0:attribute) 624 v_interp_{p1,p2}_f32
(vdst:T src1:slot src0:attribute) v_interp_mov_f32
(vdst:f32 src1:f32 src0:attribute) 628 v_interp_p1ll_f16
(vdst:f32 src1:f32 src0:attribute src2:f32) v_interp_{p1lv,p2}_f16
(vdst:T src0:T src1:T) 640 v_{add,mul,min,max}_f64 645 v_mul_{lo_u32,hi_u32,hi_i32}
  650 v_writelane_b32 v_{bcnt,mbcnt_lo,mbcnt_hi}_u32_b32 659 v_bfm_b32
(vdst:T src0:T src1:n32) 644 v_ldexp_f64 648 v_ldexp_f32 658 v_trig_preop_f64
(sdst:T src0:T src1:T) 649 v_readlane_b32
(vdst:T src0:u32 src1:T) 655 v_{lshl,lshr}rev_b64 v_ashrrev_i64
(vdst:b32 src0:T src1:T) 660 v_cvt_{pknorm_i16,pknorm_u16,pkrtz_f16}_f32 v_cvt_pk_{u16_u32,i16_i32}
"""
_DS_UPDATES = "ds_{add,sub,rsub,inc,dec}R_uN ds_{min,max}R_iN ds_{min,max}R_uN ds_{and,or,xor}R_bN"
_DS_BY_WIDTH = f"""
(addr:b32 data0:T) 0 {_DS_UPDATES.replace("R", "")} 13 ds_write_bN 18 ds_{{min,max}}_fN
(addr:b32 data0:T data1:T) 12 ds_mskor_bN 14 ds_write2{{,st64}}_bN ds_cmpst_{{b,f}}N
(vdst:T addr:b32 data0:T) 32 {_DS_UPDATES.replace("R", "_rtn")} 45 ds_wrxchg_rtn_bN
  50 ds_{{min,max}}_rtn_fN
(vdst:T addr:b32 data0:T data1:T) 44 ds_mskor_rtn_bN 48 ds_cmpst_rtn_{{b,f}}N
(vdst:TT addr:b32 data0:T data1:T) 46 ds_wrxchg2{{,st64}}_rtn_bN
(vdst:T addr:b32) 54 ds_read_bN (vdst:TT addr:b32) ds_read2{{,st64}}_bN
(addr:b32) 128 {_DS_UPDATES.replace("R", "_src2")} 141 ds_write_src2_bN 146 ds_{{min,max}}_src2_fN
"""
_DS = """
() 20 ds_nop 152 ds_gws_sema_release_all 154 ds_gws_sema_v 156 ds_gws_sema_p
(addr:b32 data0:T) 21 ds_add_f32 30 ds_write_{b8,b16} 222 ds_write_{b96,b128}
(vdst:T addr:b32 data0:T data1:T) 52 ds_wrap_rtn_b32
(vdst:T addr:b32 data0:T) ds_add_rtn_f32 62 ds_{,b}permute_b32 126 ds_condxchg32_rtn_b64
(vdst:T addr:b32) 57 ds_read_{i8,u8,i16,u16} ds_swizzle_b32 254 ds_read_{b96,b128}
(addr:b32) 149 ds_add_src2_f32 153 ds_gws_init 155 ds_gws_sema_br 157 ds_gws_barrier
(vdst:b32) 189 ds_{consume,append} (vdst:b32 addr:b32) ds_ordered_count
"""
_LOADS = "load_{ubyte,sbyte,ushort,sshort,dword,dwordx2,dwordx3,dwordx4}"
_UPDATES = "{add,sub,smin,umin,smax,umax,and,or,xor,inc,dec}"


def _plain_accesses(prefix: str, loads: str, stores: str, atomics: str) -> str:
    """FLAT and MUBUF number them alike."""
    return f"""
    ({loads}) 16 {prefix}_{_LOADS}
    ({stores}) {prefix}_store_byte 26 {prefix}_store_short 28 {prefix}_store_dword{{,x2,x3,x4}}
    ({atomics.replace("V", "b32")}) 64 {prefix}_atomic_swap 66 {prefix}_atomic_{_UPDATES}
    ({atomics.replace("V", "b64")}) 96 {prefix}_atomic_swap_x2 98 {prefix}_atomic_{_UPDATES}_x2
    ({atomics.replace("data:V", "data:b64").replace("V", "b32")}) 65 {prefix}_atomic_cmpswap
    ({atomics.replace("data:V", "data:b128").replace("V", "b64")}) 97 {prefix}_atomic_cmpswap_x2
    """


_FLAT = _plain_accesses("flat", "vdst:T addr:b64", "addr:b64 data:T", "vdst:V addr:b64 data:V")
_BUFFER = "vdata:T vaddr:b32 srsrc:b128 soffset:b32"
_FORMATTED = "{load,store}_format_{x,xy,xyz,xyzw} {load,store}_format_d16_{x,xy,xyz,xyzw}"
_MUBUF = f"""
({_BUFFER}) {_FORMATTED.replace("{load", "buffer_{load")}
(srsrc:b128 soffset:b32) 61 buffer_store_lds_dword () buffer_wbinvl1{{,_vol}}
""" + _plain_accesses("buffer", _BUFFER, _BUFFER, _BUFFER.replace("T", "V"))
_MTBUF = f"({_BUFFER}) " + _FORMATTED.replace("{load", "tbuffer_{load")
_LEVELS, _GATHERED = "{,_cl,_d,_d_cl,_l,_b,_b_cl,_lz}", "{_l,_b,_b_cl,_lz}"
_MIMG = f"""
(vdata:b32 vaddr:b32 srsrc:b256) image_load{{,_mip,_pck,_pck_sgn,_mip_pck,_mip_pck_sgn}}
  8 image_store{{,_mip,_pck,_mip_pck}} 14 image_get_resinfo
  16 image_atomic_{{swap,cmpswap}} image_atomic_{_UPDATES}
(vdata:b32 vaddr:b32 srsrc:b256 ssamp:b128) 32 image_sample{{,_c}}{_LEVELS}
  image_sample{{,_c}}{_LEVELS}_o 64 image_gather4{{,_cl}} 68 image_gather4{_GATHERED}
  image_gather4_c{{,_cl}} 76 image_gather4_c{_GATHERED} image_gather4{{,_cl}}_o
  84 image_gather4{_GATHERED}_o image_gather4_c{{,_cl}}_o 92 image_gather4_c{_GATHERED}_o
  image_get_lod 104 image_sample{{,_c}}_cd{{,_cl}} image_sample{{,_c}}_cd{{,_cl}}_o
"""
_VINTRP = """
(vdst:T vsrc:T attr:attribute) v_interp_{p1,p2}_f32
(vdst:T vsrc:slot attr:attribute) v_interp_mov_f32
"""
_EXP = "(target:target vsrc0:b32 vsrc1:b32 vsrc2:b32 vsrc3:b32) exp"

_TABLES = {
    "SOP2": _SOP2, "SOPK": _SOPK, "SOP1": _SOP1, "SOPC": _SOPC, "SOPP": _SOPP, "SMEM": _SMEM,
    "VOP2": _VOP2, "VOP1": _VOP1, "VOPC": _VOPC, "VOP3": _VOP3, "DS": _DS, "FLAT": _FLAT,
    "MUBUF": _MUBUF, "MTBUF": _MTBUF, "MIMG": _MIMG, "VINTRP": _VINTRP, "EXP": _EXP,
}  # fmt: skip
_IN_VOP3 = {"VOPC": 0, "VOP2": 256, "VOP1": 320}  # where these have their long forms
TYPE_WORDS = {
    "ubyte": "u8", "sbyte": "i8", "byte": "b8", "ushort": "u16", "sshort": "i16", "short": "b16",
    "dword": "b32", "x": "b32", "xy": "b64", "xyz": "b96", "xyzw": "b128",
    **{f"dwordx{n}": f"b{32 * n}" for n in (2, 3, 4, 8, 16)},
}  # fmt: skip


class Opcode(NamedTuple):
    """Besides the usual types, `s32` is bits that take a float's modifiers, `n16` and `n32`
    integers beside floats, and `mask` a bit for each lane. The other words are kinds of
    immediate values."""

    mnemonic: str
    operands: tuple[tuple[str, str], ...]
    family: str  # the format of its shortest form


def _expanded(pattern: str) -> Iterator[str]:
    parts = re.split(r"[{}]", pattern)
    return map("".join, product(*(part.split(",") for part in parts)))


def _opcode(mnemonic: str, operands: str, family: str) -> Opcode:
    words = (TYPE_WORDS.get(word, word) for word in mnemonic.split("_"))
    types = [word for word in words if re.fullmatch(r"[biuf]\d+", word)] or ["b32"]
    named = {"D": types[0], "T": types[-1], "TT": f"b{2 * int(types[-1][1:])}"}
    pairs = (operand.split(":") for operand in operands.split())
    return Opcode(mnemonic, tuple((field, named.get(t, t)) for field, t in pairs), family)


def _read(table: str, family: str, first: int = 0) -> dict[int, Opcode]:
    found, number, operands = {}, 0, ""
    for token in re.findall(r"\([^)]*\)|\S+", table):
        if token[0] == "(":
            operands = token[1:-1]
        elif token.isdigit():
            number = int(token)
        else:
            for mnemonic in _expanded(token):
                found[first + number] = _opcode(mnemonic, operands, family)
                number += 1
    return found


@cache
def opcodes(format_: str) -> dict[int, Opcode]:
    found = _read(_TABLES[format_], format_)
    if format_ == "DS":
        for first, bits in ((0, "32"), (64, "64")):
            found |= _read(_DS_BY_WIDTH.replace("N", bits), format_, first)
    for family, first in _IN_VOP3.items() if format_ == "VOP3" else ():
        found |= {first + n: op for n, op in opcodes(family).items() if has_long_form(op)}
    return dict(sorted(found.items()))


def has_long_form(opcode: Opcode) -> bool:
    return not opcode.mnemonic.startswith(("v_madmk", "v_madak", "v_readfirstlane"))


FORMATS = tuple(_TABLES)
