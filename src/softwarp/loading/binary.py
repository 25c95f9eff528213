"""A module's bytes, and all that the worker can make of them, through the cache."""

import ctypes
import hashlib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import cast

from softwarp import errors, settings
from softwarp.abi import requests
from softwarp.abi.protocol import (
    CodeManifest,
    DataManifest,
    KernelManifest,
    Message,
    ModuleManifest,
    Place,
    RegisterUse,
    Variable,
)
from softwarp.abi.requests import Compile, Encode, Locate, LocateInBytecode, Question, Request
from softwarp.host import libc, nvidia
from softwarp.host.progress import progress
from softwarp.host.timesheet import timed
from softwarp.loading.cache import Cache, Depends, key_of
from softwarp.loading.worker_process import WorkerDied, WorkerProcess
from softwarp.targets import DEFAULT, Target
from softwarp.targets.compatibility import Versions, has_features_of, mismatch, usual_target

WORKER = WorkerProcess()


@cache
def _cache_at(folder: Path, bound: int) -> Cache:
    return Cache(folder, bound)


def current_cache() -> Cache:
    return _cache_at(settings.cache_folder(), settings.cache_size())


def _send(request: Request, blob: bytes = b"", worker: WorkerProcess = WORKER) -> Message:
    reply = worker.ask(requests.message_of(request, blob))
    if "error" in reply.fields:
        raise getattr(errors, reply.fields["error"])(reply.fields["message"])
    return reply


def _cached(key: str, ask: Callable[[], Message]) -> Message:
    """Keys have no names of files, so a refusal or printed code, which has them, is not stored."""
    reply = current_cache().get(key)
    if reply is None:
        reply = ask()
        if not (reply.fields.get("refusal") or reply.fields.get("printed")):
            current_cache().put(key, reply)
    return reply


def _without_llvm_optimisers(question: Compile | Locate) -> Compile | Locate:
    if isinstance(question, Locate):
        return question._replace(build=question.build._replace(llvm_optimises=False))
    return question._replace(llvm_optimises=False)


def _built(folder: str, worker: WorkerProcess = WORKER) -> bytes:
    request = requests.BuildLibrary(folder, settings.emulated_cpu())
    key = key_of(request, Depends.ON_SYSTEM if folder == requests.CORE else Depends.ON_CPU)

    def build() -> Message:
        with progress("building the virtual GPU", lambda: worker is WORKER), ExitStack() as beside:
            if folder == requests.CORE:
                beside.enter_context(building_interpreter())
            return _send(request, worker=worker)

    return _cached(key, build).blob


@contextmanager
def building_interpreter() -> Iterator[None]:
    """Beside the core, since the first launch will need both. If it fails, that launch says so."""
    from concurrent.futures import ThreadPoolExecutor  # a warm start does without it

    worker = WorkerProcess()
    with ThreadPoolExecutor() as thread:
        if settings.tier() is not settings.Tier.COMPILED:
            thread.submit(_built, requests.INTERPRETER, worker)
        yield
    worker.stop()


def own_library(folder: str) -> ctypes.CDLL:
    """The C in this folder of the package, built and loaded."""
    return libc.load_library(_built(folder))


class Binary:
    """One or more files that are linked together, each with its name."""

    def __init__(
        self,
        files: Sequence[tuple[str, bytes]],
        source: str | bytes = "",
        target: Target | None = None,
    ) -> None:
        """`source` is the text that it was compiled from, if no file holds that.

        Without a target, it is for the GPU that SOFTWARP_ARCH names, or else for one that suits it.
        """
        target = target or settings.asked_target()
        self._architecture = (target or DEFAULT).architecture
        self.files, self.source = files, source
        self.name = ", ".join(name for name, _ in files)
        self._identities = [
            requests.ModuleFile(name, len(data), hashlib.sha256(data).hexdigest())
            for name, data in files
        ]
        self.manifest = cast(ModuleManifest, self._ask(requests.Describe()).fields)
        self._versions = [Versions(*unit) for unit in self.manifest.get("versions", ())]
        self.target = target or usual_target(self._versions)
        self._register_uses: dict[str, RegisterUse | None] = {}
        self._suitable_ptxas: list[Path] = []

    @property
    def is_for_nvidia(self) -> bool:
        return bool(self._versions)

    def require_compatible(self) -> None:
        """Only a GPU that was asked for refuses newer code. Otherwise any GPU is meant."""
        architecture, is_fatbin = self.target.architecture, self.manifest["format"] == "fatbin"
        error = errors.WrongArchitecture if is_fatbin else errors.LoadError
        for versions in self._versions:
            if settings.asked_target() and not versions.runs_on(architecture):
                raise error(f"{self.name}: {mismatch(versions, architecture)}")
        for name in self.manifest.get("specific", ()):
            if settings.asked_target() and not has_features_of(name, architecture):
                raise error(
                    f"{self.name}: the code is for sm_{name}, whose features a GPU of"
                    f" sm_{architecture} lacks. Build it for that GPU, or change SOFTWARP_ARCH"
                )

    def _key(self, question: Question) -> str:
        build = question.build if isinstance(question, Locate | LocateInBytecode) else question
        is_for_cpu = isinstance(build, Compile) or (
            isinstance(build, Encode) and build.variant.is_traced
        )
        if isinstance(question, requests.CountRegisters):
            question = question._replace(ptxas="")  # its size tells it apart, wherever it lies
        subject = [file.digest for file in self._identities], self._architecture, question
        return key_of(
            requests.to_json(subject), Depends.ON_CPU if is_for_cpu else Depends.ON_NOTHING
        )

    def _ask(self, question: Question, worker: WorkerProcess = WORKER) -> Message:
        return _cached(self._key(question), lambda: self._ask_with_fallback(question, worker))

    def _ask_with_fallback(self, question: Question, worker: WorkerProcess) -> Message:
        is_awaited = worker is WORKER
        activity = "translating and compiling kernels" + " in the background" * (not is_awaited)
        with progress(f"compiling {self.name}", lambda: is_awaited), timed(activity):
            try:
                return self._ask_worker(question, worker)
            except WorkerDied:
                if not isinstance(question, Compile | Locate):
                    raise
                # LLVM crashed or hung, which it far more rarely does without its optimisers.
                return self._ask_worker(_without_llvm_optimisers(question), worker)

    def _ask_worker(self, question: Question, worker: WorkerProcess) -> Message:
        request = requests.AskModule(self._identities, self._architecture, question)
        # A new module is rarely open already, so its first question brings the files.
        reply = None if isinstance(question, requests.Describe) else _send(request, worker=worker)
        if reply is None or "needs_files" in reply.fields:
            contents = b"".join(data for _, data in self.files)
            reply = _send(request._replace(attached=True), contents, worker)
        return reply

    @cached_property
    def demangled(self) -> dict[str, str]:
        return dict(self._ask(requests.Demangle()).fields["names"])

    def ptx(self) -> list[str]:
        return list(self._ask(requests.ExtractPtx()).fields["texts"])

    def text(self) -> str:
        return self._ask(requests.Disassemble()).blob.decode()

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return {variable["name"]: variable for variable in self.data()[0]["variables"]}

    def kernel(self, name: str) -> KernelManifest:
        return cast(KernelManifest, self._ask(requests.DescribeKernel(name)).fields)

    def register_use(self, name: str) -> RegisterUse | None:
        """None without a ptxas that takes the kernel."""
        if name not in self._register_uses:
            self._register_uses[name] = self._ask_ptxas(name) if self.is_for_nvidia else None
        return self._register_uses[name]

    def _ask_ptxas(self, name: str) -> RegisterUse | None:
        """One that has taken another kernel of the module goes first."""
        for ptxas in dict.fromkeys([*self._suitable_ptxas, *nvidia.programs("ptxas")]):
            version = str(ptxas), ptxas.stat().st_size
            question = requests.CountRegisters(name, self.target.architecture, *version)
            if use := self._ask(question).fields["use"]:
                self._suitable_ptxas = [ptxas]
                return cast(RegisterUse, use)
        return None

    def registers(self, name: str) -> int | None:
        use = self.register_use(name)
        return use["registers"] if use else None

    def data(self) -> tuple[DataManifest, bytes]:
        reply = self._ask(requests.DescribeData())
        return cast(DataManifest, reply.fields), reply.blob

    def has_code(self, build: Compile) -> bool:
        return current_cache().get(self._key(build)) is not None

    def code(
        self, build: Compile | Encode, worker: WorkerProcess = WORKER
    ) -> tuple[CodeManifest, bytes]:
        reply = self._ask(build, worker)
        if reply.fields["printed"]:
            print(reply.fields["printed"], file=sys.stderr)
        return cast(CodeManifest, reply.fields), reply.blob

    def locate(self, build: Compile | Encode, trace: Sequence[int]) -> Place | None:
        """Where the kernel was, given its calls' distances in bytes from its entry."""
        try:
            if isinstance(build, Encode):
                reply = self._ask(LocateInBytecode(build, [each // 4 for each in trace]))
            else:
                reply = self._ask(Locate(build, self._ask(build).blob.hex(), trace))
        except errors.Error:  # the fault is still reported, only without its place
            return None
        return cast(Place | None, reply.fields["place"])


def host_lines(path: str, base: int, addresses: Sequence[int]) -> list[list[tuple[str, int]]]:
    """The source's lines at each address of a native program or library, innermost first."""
    return list(_send(requests.FindHostLines(path, base, addresses)).fields["lines"])


def is_result_read(windows: Sequence[bytes], start: int) -> bool:
    return bool(_send(requests.FollowResult([w.hex() for w in windows], start)).fields["is_read"])
