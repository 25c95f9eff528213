"""The requests to the compiling process."""

import io

import pytest
from support import ptx

from softwarp import settings
from softwarp.abi import requests
from softwarp.abi.protocol import Message, Variant
from softwarp.loading import binary
from softwarp.loading.worker_process import WorkerDied

FILES = (requests.ModuleFile("a.ptx", 3, "ab"),)
BUILD = requests.Compile("k", Variant((8, 4, 1), 99, partial=True), settings.compiler_options())


@pytest.mark.parametrize(
    "sent",
    [
        requests.BuildLibrary("tools/native"),
        requests.FindHostLines("a.out", 4096, (1, 2)),
        requests.AskModule(FILES, 80, requests.Describe()),
        requests.AskModule(FILES, 80, requests.Demangle(), attached=True),
        requests.AskModule(FILES, 80, requests.Locate(BUILD, "00", (5,))),
    ],
)
def test_a_request_arrives_with_its_types(sent):
    arrived = Message.read(io.BytesIO(requests.message_of(sent).encode()))
    assert repr(requests.request_in(arrived)) == repr(sent)  # tuples' equality ignores their types


def test_only_a_compilation_is_tried_again_after_llvm_has_crashed(monkeypatch, tmp_path):
    monkeypatch.setenv("SOFTWARP_CACHE", str(tmp_path))
    module = binary.Binary([("a.ptx", (ptx.HEADER + ptx.kernel_text("", "")).encode())])
    ask, questions = binary.WORKER.ask, []

    def crash_unless_careful(message):
        questions.append(requests.request_in(message).question)
        if getattr(questions[-1], "llvm_optimises", True):
            raise WorkerDied("crashed")
        return ask(message)

    monkeypatch.setattr(binary.WORKER, "ask", crash_unless_careful)
    build = requests.Compile("test", Variant((32, 1, 1), 1), settings.compiler_options())
    assert module.code(build)[1].startswith(b"\x7fELF")
    assert [question.llvm_optimises for question in questions] == [True, False]
    with pytest.raises(WorkerDied):
        module.text()
    assert len(questions) == 3
