"""What the compiling process can be asked: one record for each request.

A record's fields are numbers, strings, sequences and other records of this file. Bytes travel
beside it, in the message's blob. `protocol.py` has the answers.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, get_args

from softwarp.abi.protocol import Message, Switches, Variant


class Describe(NamedTuple):
    """Answered by a `ModuleManifest`."""


class Demangle(NamedTuple):
    """Answered by `names`: how the source spells each kernel and function."""


class ExtractPtx(NamedTuple):
    """Answered by `texts`: the PTX of each unit."""


class Disassemble(NamedTuple):
    """Answered by the text, in the blob."""


class DescribeData(NamedTuple):
    """Answered by a `DataManifest`."""


class DescribeKernel(NamedTuple):
    """Answered by a `KernelManifest`."""

    name: str


class CountRegisters(NamedTuple):
    """Answered by `use`: a `RegisterUse`, or None if it is unknown."""

    name: str
    architecture: int
    ptxas: str  # its path
    size: int  # of that file, so that an upgrade gives a new answer


class Compile(NamedTuple):
    """Answered by a `CodeManifest`."""

    name: str
    variant: Variant
    switches: Switches
    llvm_optimises: bool = True  # false in a second attempt, after LLVM has crashed or hung


class Encode(NamedTuple):
    """Answered by a `CodeManifest`, for the interpreter."""

    name: str
    variant: Variant
    switches: Switches


class LocateInBytecode(NamedTuple):
    """Answered by `place`: as for `Locate`."""

    build: Encode
    positions: Sequence[int]  # of the instruction, and of the call that it is in


class Locate(NamedTuple):
    """Answered by `place`: the `Place` at which a kernel stopped, or None."""

    build: Compile
    code: str  # the shared object that `build` gave, in hexadecimal
    trace: Sequence[int]  # the distances of the active calls from the entry, innermost first


Question = (
    Describe | Demangle | ExtractPtx | Disassemble | DescribeData | DescribeKernel
    | CountRegisters | Compile | Locate | Encode | LocateInBytecode
)  # fmt: skip


class ModuleFile(NamedTuple):
    name: str
    size: int
    digest: str


class AskModule(NamedTuple):
    """A question about the module that these files make.

    The worker keeps recent modules open, so the contents are sent only if it answers `needs_files`.
    """

    files: Sequence[ModuleFile]
    architecture: int  # of the GPU, which chooses among a fatbin's versions
    question: Question
    attached: bool = False  # the blob holds the files' contents, one after another


CORE, INTERPRETER, ENGINES = "devices/native", "devices/interpreter", "devices/engines"
DEBUGGER = "tools/debugging/native"


class BuildLibrary(NamedTuple):
    """Answered by a shared object, in the blob."""

    folder: str  # of the package, with the C
    cpu: str = ""  # that it is built for, if not this one


class FindHostLines(NamedTuple):
    """Answered by `lines`: the files and lines at each address of a native program or library."""

    path: str
    base: int
    addresses: Sequence[int]


class FollowResult(NamedTuple):
    """Answered by `is_read`: whether a native program looks at what a call has returned."""

    windows: Sequence[str]  # of each caller's code, innermost first, in hexadecimal
    start: int  # where each goes on after its call


Request = AskModule | BuildLibrary | FindHostLines | FollowResult

_RECORDS: dict[str, Callable[..., object]] = {
    record.__name__: record
    for record in (*get_args(Request), *get_args(Question), ModuleFile, Variant)
}
_TAG = "$record"


def to_json(value: object) -> object:
    """JSON would write a record as a plain list, so each becomes an object that names its type."""
    if isinstance(value, tuple) and type(value).__name__ in _RECORDS:
        return {_TAG: type(value).__name__, "fields": [to_json(each) for each in value]}
    return [to_json(each) for each in value] if isinstance(value, tuple | list) else value


def _from_json(value: object) -> object:
    if isinstance(value, dict) and _TAG in value:
        return _RECORDS[value[_TAG]](*map(_from_json, value["fields"]))
    return tuple(map(_from_json, value)) if isinstance(value, list) else value


def message_of(request: Request, blob: bytes = b"") -> Message:
    return Message({"request": to_json(request)}, blob)


def request_in(message: Message) -> Request:
    request = _from_json(message.fields["request"])
    assert isinstance(request, Request)
    return request
