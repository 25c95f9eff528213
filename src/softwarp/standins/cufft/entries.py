"""Making and executing plans. Each way to describe a transform has up to four functions."""

from collections.abc import Callable
from typing import Annotated, Any

from softwarp.standins.bridge import raw
from softwarp.standins.bridge.entries import ENTRIES, Entry, Spelt, entry, kinds_of
from softwarp.standins.bridge.headers import Enumeration
from softwarp.standins.cuda.status import require
from softwarp.standins.cufft.plans import Kind, Plan, Result, checked_transform, types_of
from softwarp.standins.cufft.transforms import Embedding, Transform
from softwarp.standins.routines import parameters
from softwarp.standins.routines.elements import DOUBLE, FLOAT, Element
from softwarp.standins.routines.parameters import AnyOut, BytesOut, InStream, Int, IntOut, Long

_MINORS = {12: 0, 11: 4}
AnyKind = Annotated[int, Kind.SPELT]
PlanOut = Annotated[int, Spelt("cufftHandle *")]
Longs = Annotated[int, Spelt("long long *")]


class WorkAreaPolicy(Enumeration, name="cufftXtWorkAreaPolicy", prefix="CUFFT_WORKAREA_"):
    MINIMAL, USER, PERFORMANCE = range(3)


parameters.declare_properties("cufftGetProperty", _MINORS)
parameters.declare_version("cufftGetVersion", _MINORS)


def _tell_size(out: int, gpus: int = 1) -> None:
    """A routine takes its work area from the host."""
    raw.put_bytes(out, bytes(8 * max(gpus, 1)))


def _declare(
    describe: Callable[..., Transform], shape: str, ways: str = "Plan MakePlan GetSize Estimate"
) -> None:
    def create(out: int, *args: Any) -> None:
        plan = Plan()
        plan.made = describe(*args)
        plan.publish(out)

    def make(plan: Plan, *args: Any) -> None:
        plan.take(describe(*args[:-1]))
        if args[-1]:
            _tell_size(args[-1], len(plan.gpus))

    def get_size(plan: Plan, *args: Any) -> None:
        describe(*args[:-1])
        _tell_size(args[-1], len(plan.gpus))

    def estimate(*args: Any) -> None:
        describe(*args[:-1])
        _tell_size(args[-1])

    own, size = kinds_of(describe), {"work_size": BytesOut}
    made = {
        "Plan": Entry(create, {"out": PlanOut} | own),
        "MakePlan": Entry(make, {"plan": Plan} | own | size),
        "GetSize": Entry(get_size, {"plan": Plan} | own | size),
        "Estimate": Entry(estimate, own | size),
    }
    ENTRIES.update({f"cufft{way}{shape}": made[way] for way in ways.split()})


def line(nx: Int, kind: AnyKind, batch: Int) -> Transform:
    return checked_transform([nx], batch, types_of(kind))


def plane(nx: Int, ny: Int, kind: AnyKind) -> Transform:
    return checked_transform([nx, ny], 1, types_of(kind))


def volume(nx: Int, ny: Int, nz: Int, kind: AnyKind) -> Transform:
    return checked_transform([nx, ny, nz], 1, types_of(kind))


def _advanced(
    format_: str, rank: int, n: int, batch: int, types: tuple[Element, Element],
    *sides: tuple[int, int, int],
) -> Transform:  # fmt: skip
    require(1 <= rank <= 3, Result.INVALID_SIZE)
    lengths = raw.get(n, f"{rank}{format_}")
    if not all(sizes for sizes, _, _ in sides):
        return checked_transform(lengths, batch, types)
    source, target = (
        Embedding(raw.get(sizes, f"{rank}{format_}"), *steps) for sizes, *steps in sides
    )
    return checked_transform(lengths, batch, types, (source, target))


def many(
    rank: Int, n: IntOut, inembed: IntOut, istride: Int, idist: Int, onembed: IntOut, ostride: Int,
    odist: Int, kind: AnyKind, batch: Int,
) -> Transform:  # fmt: skip
    return _advanced(
        "i", rank, n, batch, types_of(kind), (inembed, istride, idist), (onembed, ostride, odist)
    )


def many_wide(
    rank: Int, n: Longs, inembed: Longs, istride: Long, idist: Long, onembed: Longs, ostride: Long,
    odist: Long, kind: AnyKind, batch: Long,
) -> Transform:  # fmt: skip
    return _advanced(
        "q", rank, n, batch, types_of(kind), (inembed, istride, idist), (onembed, ostride, odist)
    )


_declare(line, "1d")
_declare(plane, "2d")
_declare(volume, "3d")
_declare(many, "Many")
_declare(many_wide, "Many64", "MakePlan GetSize")


def _declare_typed(name: str, keeps: bool) -> None:
    @entry(name)
    def typed(
        plan: Plan, rank: Int, n: Longs, inembed: Longs, istride: Long, idist: Long,
        source: Element, onembed: Longs, ostride: Long, odist: Long, target: Element, batch: Long,
        work_size: BytesOut, execution: Element,
    ) -> None:  # fmt: skip
        is_float = execution.real.c_name in ("float", "double", "__half", "__nv_bfloat16")
        is_alike = source.real is target.real is execution.real
        require(
            is_float and is_alike and (source.is_complex or target.is_complex), Result.INVALID_TYPE
        )
        made = _advanced(
            "q",
            rank,
            n,
            batch,
            (source, target),
            (inembed, istride, idist),
            (onembed, ostride, odist),
        )
        if source.real not in (FLOAT, DOUBLE):
            require(all(length.bit_count() == 1 for length in made.lengths), Result.NOT_SUPPORTED)
        if keeps:
            plan.take(made)
        _tell_size(work_size, len(plan.gpus))


_declare_typed("cufftXtMakePlanMany", keeps=True)
_declare_typed("cufftXtGetSizeMany", keeps=False)


@entry("cufftCreate")
def create(out: PlanOut) -> None:
    Plan().publish(out)


@entry("cufftDestroy")
def destroy(plan: Plan) -> None:
    plan.destroy()


@entry("cufftGetSize")
def get_size(plan: Plan, work_size: BytesOut) -> None:
    _tell_size(work_size, len(plan.gpus))


@entry("cufftSetStream")
def set_stream(plan: Plan, stream: InStream) -> None:
    plan.stream = stream


@entry("cufftSetWorkArea")
def set_work_area(plan: Plan, area: AnyOut) -> None:
    """No plan needs one."""


@entry("cufftSetAutoAllocation")
def set_allocation(plan: Plan, is_automatic: Int) -> None:
    """No plan needs a work area."""


@entry("cufftXtSetWorkAreaPolicy")
def set_policy(plan: Plan, policy: WorkAreaPolicy, work_size: BytesOut) -> None:
    raw.put_if_wanted(work_size, "N", 0)


@entry("cufftXtExec")
def execute_any(plan: Plan, source: AnyOut, target: AnyOut, direction: Int) -> None:
    plan.execute("cufftXtExec", source, target, direction)


def _declare_execution(kind: Kind) -> None:
    name, types = f"cufftExec{kind.name}", types_of(kind)

    def execute(plan: Plan, source: int, target: int, direction: int = 0) -> None:
        require(plan.transform.types == types, Result.INVALID_PLAN)
        plan.execute(name, source, target, direction)

    source, target = (Annotated[int, Spelt(f"{t.c_name} *")] for t in types)
    direction = {"direction": Int} if types[0] is types[1] else {}
    ENTRIES[name] = Entry(execute, {"plan": Plan, "source": source, "target": target} | direction)


for _kind in Kind:
    _declare_execution(_kind)
