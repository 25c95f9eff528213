"""A module's bytes, and all that the worker can make of them, through the cache."""

import hashlib
import sys
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, cast

from softwarp import errors, settings
from softwarp.abi.protocol import (
    CodeManifest,
    DataManifest,
    KernelManifest,
    Message,
    ModuleManifest,
    Place,
    Variable,
    Variant,
)
from softwarp.loading.cache import Cache, key_of
from softwarp.loading.worker_process import WorkerDied, WorkerProcess

WORKER = WorkerProcess()


@cache
def _cache_at(folder: Path, bound: int) -> Cache:
    return Cache(folder, bound)


def current_cache() -> Cache:
    return _cache_at(settings.cache_folder(), settings.cache_size())


def _ask_worker(question: dict[str, Any], files: Sequence[tuple[str, bytes]]) -> Message:
    fields = {**question, "files": [(name, len(data)) for name, data in files]}
    reply = WORKER.ask(Message(fields))
    if "needs_files" in reply.fields:
        contents = b"".join(data for _, data in files)
        reply = WORKER.ask(Message({**fields, "attached": True}, contents))
    return _checked(reply)


def _checked(reply: Message) -> Message:
    if "error" in reply.fields:
        raise getattr(errors, reply.fields["error"])(reply.fields["message"])
    return reply


def _ask(question: dict[str, Any], files: Sequence[tuple[str, bytes]] = ()) -> Message:
    """The files' names are no part of the key, so nothing that mentions them is stored."""
    key, store = key_of(question), current_cache()
    reply = store.get(key)
    if reply is None:
        try:
            reply = _ask_worker(question, files)
        except WorkerDied:
            if "disabled" not in question:
                raise
            # LLVM crashed or hung, which it far more rarely does without its optimisers.
            reply = _ask_worker(
                {
                    **question,
                    "disabled": [
                        *question["disabled"],
                        "optimise_llvm_ir",
                        "optimise_machine_code",
                    ],
                },
                files,
            )
        if not (reply.fields.get("refusal") or reply.fields.get("printed")):
            store.put(key, reply)
    return reply


def native_runtime(tools: bool = False) -> bytes:
    return _ask({"ask": "runtime", "tools": tools}).blob


def native_library(soname: str, source: str, versioned: bool, linked_to: bytes) -> bytes:
    """A stand-in library. It is not cached, since all of them together are."""
    question = {"ask": "library", "soname": soname, "source": source, "versioned": versioned}
    return _checked(WORKER.ask(Message(question, linked_to))).blob


class Binary:
    """One or more files that are linked together, each with its name."""

    def __init__(self, files: Sequence[tuple[str, bytes]], source: str | bytes = "") -> None:
        """`source` is the text that it was compiled from, if no file holds that."""
        self.files, self.source = files, source
        self.name = ", ".join(name for name, _ in files)
        self._digest = [hashlib.sha256(data).hexdigest() for _, data in files]
        self.manifest = cast(ModuleManifest, self._ask("describe").fields)

    def _ask(self, question: str, **details: object) -> Message:
        return _ask({"ask": question, "module": self._digest, **details}, self.files)

    @cached_property
    def demangled(self) -> dict[str, str]:
        return dict(self._ask("demangle").fields["names"])

    def ptx(self) -> list[str]:
        return list(self._ask("ptx").fields["texts"])

    def text(self) -> str:
        return self._ask("disassemble").blob.decode()

    @cached_property
    def variables(self) -> dict[str, Variable]:
        return {variable["name"]: variable for variable in self.data()[0]["variables"]}

    def kernel(self, name: str) -> KernelManifest:
        return cast(KernelManifest, self._ask("describe_kernel", name=name).fields)

    def data(self) -> tuple[DataManifest, bytes]:
        reply = self._ask("describe_data")
        return cast(DataManifest, reply.fields), reply.blob

    def code(self, name: str, variant: Variant) -> tuple[CodeManifest, bytes]:
        options = settings.compiler_options()
        reply = self._ask("compile", name=name, **variant._asdict(), **options)
        if reply.fields["printed"]:
            print(reply.fields["printed"], file=sys.stderr)
        return cast(CodeManifest, reply.fields), reply.blob

    def locate(self, name: str, variant: Variant, trace: Sequence[int]) -> Place | None:
        """Where the kernel was, given its calls' distances from its entry."""
        options = settings.compiler_options() | {"name": name, **variant._asdict()}
        try:
            code = self._ask("compile", **options).blob.hex()
            return cast(
                Place | None, self._ask("locate", code=code, trace=trace, **options).fields["place"]
            )
        except errors.Error:  # the fault matters more
            return None


def host_lines(path: str, base: int, addresses: Sequence[int]) -> list[list[tuple[str, int]]]:
    """The source's lines at each address of a native program or library, innermost first."""
    question = {"ask": "lines", "path": path, "base": base, "addresses": addresses}
    return list(_checked(WORKER.ask(Message(question))).fields["lines"])
