"""Clusters: their barrier, addresses in other blocks, and the cancelling of those yet to start."""

from collections.abc import Iterator

from softwarp.abi.kernels import LARGEST_CLUSTER, RANK_AT, Service
from softwarp.ir import I32, Access, Builder, Const, Order, Query, Scope, Value
from softwarp.ir.library import bits
from softwarp.ptx.instructions.atomics import integer_update
from softwarp.ptx.instructions.mbarriers import COMPLETION, complete_bytes
from softwarp.ptx.instructions.operands import Location, Operands
from softwarp.ptx.instructions.registry import handles
from softwarp.ptx.instructions.services import poll, serve, shared_or_generic
from softwarp.ptx.instructions.special import cluster_size
from softwarp.ptx.instructions.warp import converge
from softwarp.ptx.types import B64, U32

_RESPONSE_SIZE = 16


def _in_block(b: Builder, address: Value, rank: Value) -> Value:
    """Of a shared address, or a generic one, whose low half is the same."""
    return b.or_(b.and_(address, ~(0xFF << RANK_AT)), b.resize(b.shl(rank, RANK_AT), address.type))


@handles("mapa")
def map_address(ins: Operands) -> None:
    type_ = ins.type("u32 u64" if ins.flag("shared::cluster") else "u64")
    address, rank = ins.sources(type_, U32)
    ins.result(_in_block(ins.b, address, rank), type_)


@handles("getctarank")
def rank_of_address(ins: Operands) -> None:
    (address,) = ins.sources(ins.type("u32 u64" if ins.flag("shared::cluster") else "u64"))
    ins.result(ins.b.lshr(ins.b.resize(address, I32), RANK_AT), U32)


@handles("barrier.cluster.arrive")
def arrive(ins: Operands) -> None:
    """A warp arrives as one, through its first lane."""
    b = ins.b
    ins.take(0)
    ins.flag("aligned")
    if ins.option("release relaxed") != "relaxed":
        b.fence(Order.RELEASE, Scope.DEVICE)
    (present,) = converge(ins, Const.of(I32, -1), "cluster")
    with b.when(b.compare(bits.trailing_zeros(b, present), "eq", b.query(Query.LANE))):
        serve(b, Service.ARRIVE_IN_CLUSTER, [b.query(Query.CLUSTER_RANK)])


@handles("barrier.cluster.wait")
def wait(ins: Operands) -> None:
    ins.take(0)
    ins.flag("aligned")
    ins.flag("acquire")
    poll(ins.b, Service.POLL_CLUSTER, ins.b.query(Query.CLUSTER_RANK))


@handles("st.async red.async")
def send(ins: Operands) -> None:
    """It lands at once, which is as early as it may."""
    b, (place, source, barrier) = ins.b, ins.take(3)
    space = shared_or_generic(ins, "shared::cluster")
    ins.option("weak relaxed")
    ins.flag("cluster")
    location = ins.location(place, space)
    if ins.opcode == "st.async":
        ins.choice(COMPLETION)
        count, type_ = (
            int(ins.option("v2 v4")[1:] or 1),
            ins.type("b32 b64 u32 u64 s32 s64 f32 f64"),
        )
        b.store(location.address, ins.read_vector(source, count, type_), location.access)
    else:
        ins.flag(COMPLETION)
        name = ins.choice("add min max inc dec and or xor")
        count, type_ = 1, ins.type("u32 s32 u64 b32")
        b.update(location.address, [ins.read(source, type_)], integer_update(location, name, type_))
    complete_bytes(b, ins.location(barrier, space), Const(I32, count * type_.size))


def _in_each_block(b: Builder, *places: Location) -> Iterator[list[Location]]:
    for rank in (Const(I32, rank) for rank in range(LARGEST_CLUSTER)):
        with b.when(b.compare(rank, "ult", cluster_size(b))):
            yield [place._replace(address=_in_block(b, place.address, rank)) for place in places]


@handles("clusterlaunchcontrol.try_cancel")
def try_to_cancel(ins: Operands) -> None:
    b, space = ins.b, shared_or_generic(ins, "shared::cta")
    for modifier in ("async", COMPLETION, "b128"):
        ins.choice(modifier)
    own = [ins.location(operand, space) for operand in ins.take(2)]
    words = serve(b, Service.CANCEL_CLUSTER, [b.query(Query.CLUSTER_RANK)], 4)
    response = [b.resize(word, I32) for word in words]
    for place, barrier in _in_each_block(b, *own) if ins.flag("multicast::cluster::all") else [own]:
        b.store(place.address, response, Access(place.space, place.offset))
        complete_bytes(b, barrier, Const(I32, _RESPONSE_SIZE))


@handles("clusterlaunchcontrol.query_cancel")
def read_response(ins: Operands) -> None:
    b, (dest, source) = ins.b, ins.take(2)
    axes = [f"get_first_ctaid::{axis}" for axis in "xyz"]
    question = ins.choice(" ".join(["is_canceled", "get_first_ctaid", *axes]))
    ins.choice("b128")
    words = [word for half in ins.read_vector(source, 2, B64) for word in bits.split(b, half, I32)]
    if question == "is_canceled":
        ins.result(b.compare(words[3], "ne", 0), ins.type("pred"))
    elif question in axes:
        ins.result(words[axes.index(question)], ins.type("b32"))
    else:
        ins.choice("v4")
        ins.write_vector(dest, words, ins.type("b32"))


@handles("griddepcontrol")
def order_grids(ins: Operands) -> None:
    """A launch starts only when those before it have ended, so there is nothing to do."""
    ins.choice("launch_dependents wait")
    ins.take(0)
