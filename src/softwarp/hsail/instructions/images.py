"""Images and samplers. The runtime's texture code does the work, as for PTX."""

from softwarp.abi.hsa import SAMPLER_SIGNATURE, signature
from softwarp.abi.images import Channel, Geometry, Image, ImageOperand, Level
from softwarp.abi.kernels import Fault, Service
from softwarp.hsail.enumerations import ImageQuery, SamplerQuery
from softwarp.hsail.instructions.operation import Operation, carrier
from softwarp.hsail.instructions.registry import handles
from softwarp.hsail.instructions.rounding import narrowed, widened
from softwarp.ir import F32, I16, I32, I64, Access, Op, Space, Value
from softwarp.ir.library.images import Request, ask

_READ_AS = {"u": Channel.UNSIGNED, "s": Channel.SIGNED, "f": Channel.FLOAT}
_OF_IMAGES = (
    Image.WIDTH,
    Image.HEIGHT,
    Image.DEPTH,
    Image.LAYERS,
    Image.BRIG_ORDER,
    Image.BRIG_TYPE,
)
_IMAGE_FIELDS = dict(zip(ImageQuery, (*_OF_IMAGES, Image.LEVELS), strict=True))
_OF_SAMPLERS = (Image.BRIG_ADDRESSING, Image.NORMALISED_COORDINATES, Image.LINEAR)
_SAMPLER_FIELDS = dict(zip(SamplerQuery, _OF_SAMPLERS, strict=True))
_ANY_CHANNEL = 0xFF


def _field(op: Operation, handle: Value, field: Image) -> Value:
    return op.b.load(I64, handle, Access(Space.GLOBAL, 8 * field))


def _checked(op: Operation, index: int, wanted: int, ignored: int = 0) -> Value:
    b, handle = op.b, op.one(index)
    found = b.and_(_field(op, handle, Image.SIGNATURE), ~ignored)
    b.check(b.compare(found, "eq", wanted & ~ignored), Fault.WRONG_IMAGE)
    return handle


def _request(op: Operation, coordinates: list[Value]) -> Request:
    b, geometry = op.b, op.given.geometry
    assert geometry is not None
    is_real = coordinates[0].type is F32
    request: Request = dict(enumerate(coordinates[: geometry.axes], ImageOperand.X))
    if geometry.is_array:
        layer = coordinates[-1]
        layer = b.convert(Op.FLOAT_TO_S, b.apply(Op.FROUND, layer), I32) if is_real else layer
        is_signed = op.given.coord_type.family != "u"
        request[ImageOperand.LAYER] = b.max_s(layer, 0) if is_signed else layer
    return request | {
        ImageOperand.IMAGE: _checked(op, 1, signature(geometry, _READ_AS[op.type.family])),
        ImageOperand.DIMENSIONS: geometry.axes,
        ImageOperand.GEOMETRY: Geometry.HSA | Geometry.REAL * is_real,
    }


def _give(op: Operation, service: Service, request: Request) -> None:
    b = op.b
    texel = [b.resize(word, I32) for word in ask(b, service, request, op.instruction.length)]
    is_half = carrier(op.type) is I16
    op.write(*(narrowed(b, b.bitcast(word, F32), I16) if is_half else word for word in texel))


@handles("rdimage amd_mipmap_rdimagelod amd_mipmap_rdimagegrad")
def sample(op: Operation) -> None:
    request, level = _request(op, op.read(3)), Level(len(op.operands) - 4)
    request |= {ImageOperand.SAMPLER: _checked(op, 2, SAMPLER_SIGNATURE), ImageOperand.MODE: level}
    for i, first in enumerate((ImageOperand.VALUE_0, ImageOperand.VALUE_3)[:level]):
        request |= dict(enumerate(op.read(4 + i), first))
    _give(op, Service.SAMPLE, request)


@handles("ldimage stimage amd_mipmap_ldimagemip amd_mipmap_stimagemip")
def load_or_store(op: Operation) -> None:
    request = _request(op, op.read(2))
    request[ImageOperand.LEVEL] = op.one(3) if len(op.operands) > 3 else 0
    if "ldimage" in op.name:
        _give(op, Service.READ_TEXEL, request)
    else:
        request |= dict(enumerate((widened(op.b, x) for x in op.read(0)), ImageOperand.VALUE_0))
        ask(op.b, Service.WRITE_TEXEL, request, 0)


@handles("queryimage amd_mipmap_queryimage")
def query_image(op: Operation) -> None:
    assert op.given.geometry is not None and op.given.image_query is not None
    handle = _checked(op, 1, signature(op.given.geometry, Channel.FLOAT), _ANY_CHANNEL)
    op.write(op.b.resize(_field(op, handle, _IMAGE_FIELDS[op.given.image_query]), I32))


@handles("querysampler")
def query_sampler(op: Operation) -> None:
    assert op.given.sampler_query is not None
    handle = _checked(op, 1, SAMPLER_SIGNATURE)
    op.write(op.b.resize(_field(op, handle, _SAMPLER_FIELDS[op.given.sampler_query]), I32))
