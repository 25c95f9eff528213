"""The special registers."""

import re
from collections.abc import Callable
from functools import lru_cache, reduce

from softwarp.ir import I32, I64, Builder, Const, Op, Query, Value
from softwarp.ir.library import bits, threads
from softwarp.ptx.expressions import WARP_SIZE
from softwarp.ptx.program import RESERVED_SHARED, Gathering
from softwarp.ptx.storage import in_own_block
from softwarp.ptx.syntax import Name

_TRIPLES = {"%tid": "THREAD", "%ntid": "BLOCK_SIZE", "%ctaid": "BLOCK", "%nctaid": "GRID"}
_ZERO = re.compile(r"%envreg(?:[12]?\d|3[01])|%pm[0-7](?:_64)?|%gridid|%current_graph_exec")
_RESERVED = {
    f"%reserved_smem_offset_{name}": offset
    for name, offset in {"begin": 0, "0": 0, "1": 256, "end": RESERVED_SHARED}.items()
}


def _lanes_below(b: Builder, extra: int) -> Value:
    return b.sub(b.shl(1 << extra, b.query(Query.LANE)), 1)


def _cluster_side(b: Builder, axis: str) -> Value:
    side = bits.field(b, b.query(Query.CLUSTER_SHAPE), 8 * "XYZ".index(axis), 8, signed=False)
    return b.max_u(side, 1)


def cluster_size(b: Builder) -> Value:
    return reduce(b.mul, (_cluster_side(b, axis) for axis in "XYZ"))


def _total_shared(b: Builder) -> Value:
    return b.add(b.query(Query.STATIC_SHARED), b.query(Query.DYNAMIC_SHARED))


def _by_cluster(op: Op, whole: str) -> Callable[[Builder, str], Value]:
    return lambda b, axis: b.apply(op, b.query(Query[f"{whole}_{axis}"]), _cluster_side(b, axis))


_OF_CLUSTERS = {
    "%clusterid": _by_cluster(Op.DIV_U, "BLOCK"),
    "%nclusterid": _by_cluster(Op.DIV_U, "GRID"),
    "%cluster_ctaid": _by_cluster(Op.REM_U, "BLOCK"),
    "%cluster_nctaid": _cluster_side,
}
_SCALARS: dict[str, Callable[[Builder], Value]] = {
    "%envreg1": lambda b: b.lshr(b.query(Query.GRID_WORKSPACE, I64), 32),
    "%envreg2": lambda b: b.query(Query.GRID_WORKSPACE, I64),
    "%laneid": lambda b: b.query(Query.LANE),
    "%warpid": lambda b: b.query(Query.WARP),
    "%nwarpid": lambda b: b.div_u(b.query(Query.RESIDENT_THREADS), WARP_SIZE),
    "%smid": threads.multiprocessor,
    "%nsmid": lambda b: b.query(Query.MULTIPROCESSORS),
    "%lanemask_eq": lambda b: b.shl(1, b.query(Query.LANE)),
    "%lanemask_lt": lambda b: _lanes_below(b, 0),
    "%lanemask_le": lambda b: _lanes_below(b, 1),
    "%lanemask_ge": lambda b: b.not_(_lanes_below(b, 0)),
    "%lanemask_gt": lambda b: b.not_(_lanes_below(b, 1)),
    "%reserved_smem_offset_cap": lambda b: Const(I32, RESERVED_SHARED),
    "%dynamic_smem_size": lambda b: b.query(Query.DYNAMIC_SHARED),
    "%total_smem_size": _total_shared,
    "%aggr_smem_size": lambda b: b.add(_total_shared(b), RESERVED_SHARED),
    "%cluster_ctarank": lambda b: b.query(Query.CLUSTER_RANK),
    "%cluster_nctarank": cluster_size,
    "%is_explicit_cluster": lambda b: b.compare(b.query(Query.CLUSTER_SHAPE), "ne", 0),
    **dict.fromkeys(("%clock", "%clock64", "%globaltimer", "%globaltimer_lo"), threads.clock),
    **dict.fromkeys(("%clock_hi", "%globaltimer_hi"), lambda b: b.lshr(threads.clock(b), 32)),
}
_ANY = re.compile("|".join([*_TRIPLES, *_OF_CLUSTERS, *_SCALARS, *_RESERVED, _ZERO.pattern]))


@lru_cache(1 << 14)
def is_special(name: str) -> bool:
    return _ANY.fullmatch(name) is not None


def is_vector(name: str) -> bool:
    return name in _TRIPLES or name in _OF_CLUSTERS


def read_special(b: Builder, gathering: Gathering, name: Name) -> Value | None:
    """The register's value, or None if it is not supported."""
    if is_vector(name.text):
        if (axis := name.suffix.upper()) not in ("X", "Y", "Z"):
            return Const(I32, 0) if name.suffix == "w" else None
        if name.text in _OF_CLUSTERS:
            return _OF_CLUSTERS[name.text](b, axis)
        return b.query(Query[f"{_TRIPLES[name.text]}_{axis}"])
    if name.suffix:
        return None
    if name.text in _RESERVED:
        offset = Const(I32, gathering.reserved_shared + _RESERVED[name.text])
        return in_own_block(b, offset) if gathering.has_ranks else offset
    if _ZERO.fullmatch(name.text) and name.text not in _SCALARS:
        return Const(I64, 0)
    return _SCALARS[name.text](b) if name.text in _SCALARS else None
