"""The cache and the compiling process may fail in any way without changing a result."""

import os
import select
import time

import pytest
from support import ptx

LAUNCH = 'print(run("mov.u32 %out, 7;")[0])'
CHILDREN = """
    import os
    def children():
        return [int(pid) for pid in open(f"/proc/self/task/{os.getpid()}/children").read().split()]
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SOFTWARP_CACHE", str(tmp_path))
    return tmp_path


def entries(cache):
    return [path for path in cache.rglob("*") if path.is_file()]


def test_a_warm_cache_needs_no_compiling_process(cache):
    script = f"{CHILDREN}\n    {LAUNCH}; print(len(children()))"
    assert [ptx.python(script) for _ in range(2)] == ["7\n1\n", "7\n0\n"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-1],
        lambda data: data[:-9] + b"x" * 9,
        pytest.param(lambda data: b"", marks=pytest.mark.heavy),
    ],
)
def test_damaged_entries_are_made_again(cache, damage):
    ptx.python(LAUNCH)
    intact = {path: path.read_bytes() for path in entries(cache)}
    for path, data in intact.items():
        path.write_bytes(damage(data))
    assert ptx.python(LAUNCH) == "7\n"
    assert {path: path.stat().st_size for path in entries(cache)} == {
        p: len(d) for p, d in intact.items()
    }


def test_a_cache_that_cannot_be_written(cache):
    (cache / "file").touch()
    assert ptx.python(LAUNCH, SOFTWARP_CACHE=str(cache / "file/below")) == "7\n"


def test_a_full_disk_leaves_no_partial_entry(cache):
    script = f"""
        import errno, os
        def full(*args):
            raise OSError(errno.ENOSPC, "No space left on device")
        os.replace = full
        {LAUNCH}
    """
    assert ptx.python(script) == "7\n"
    assert entries(cache) == []


def test_the_bound_holds_and_spares_other_files(cache):
    (cache / "compiled").mkdir()
    (cache / "compiled/notes.txt").touch()
    script = 'print(sum(run(f"mov.u32 %out, {i};")[0] for i in range(20)))'
    assert ptx.python(script, SOFTWARP_CACHE_SIZE="20K") == "190\n"
    assert 10_000 < sum(path.stat().st_size for path in entries(cache)) <= 20 * 1024
    assert (cache / "compiled/notes.txt").exists()


def test_several_processes_share_one_cache(cache):
    script = 'print(sum(run(f"mov.u32 %out, {i};")[0] for i in range(6)))'
    processes = [ptx.python(script, wait=False, SOFTWARP_CACHE_SIZE="40K") for _ in range(4)]
    assert [ptx.output_of(process) for process in processes] == ["15\n"] * 4


def test_a_kill_while_compiling_leaves_the_cache_usable(cache):
    script = """
    print(flush=True)
    print(sum(run(f"mov.u32 %out, {i};")[0] for i in range(6)))
    """
    for seconds in (0.4, 0.9, 1.4):
        with ptx.python(script, wait=False) as process:
            process.stdout.readline()
            time.sleep(seconds)
            process.kill()
    assert ptx.python(script) == "\n15\n"


def test_the_compiling_process_ends_with_a_program_that_is_killed(cache):
    (cache / "llvmlite.py").write_text(
        f"import os, time\nopen({str(cache / 'busy')!r}, 'w').write(str(os.getpid()))\ntime.sleep(600)"
    )
    os.mkfifo(cache / "busy")
    script = f"import os; os.environ['PYTHONPATH'] = {str(cache)!r}; {LAUNCH}"
    with ptx.python(script, wait=False) as process:
        worker = os.pidfd_open(int((cache / "busy").read_text()))
        process.kill()
    assert select.select([worker], [], [], 60)[0]


def test_a_home_that_cannot_be_written():
    settings = {"HOME": "/proc/none", "XDG_CACHE_HOME": "", "SOFTWARP_CACHE": ""}
    assert ptx.python('print(run("mov.u32 %out, 4;")[0])', **settings) == "4\n"


def test_a_compiling_process_that_was_killed_is_replaced(cache):
    script = f"""{CHILDREN}
    kernel, out = load("mov.u32 %out, 8;"), np.zeros(1, np.uint32)
    os.kill(*children(), 9)
    kernel[1, 1](out, 0)
    print(out[0])
    """
    assert ptx.python(script) == "8\n"


def test_a_compiling_process_that_keeps_dying_gives_a_typed_error(cache):
    (cache / "llvmlite.py").write_text("import os; os.write(2, b'last words'); os.abort()")
    script = f"""
        import os
        os.environ["PYTHONPATH"] = {str(cache)!r}
        try:
            run("")
        except sw.CompileError as error:
            print(error)
    """
    assert ptx.python(script) == "the compiling process died of signal 6\nlast words\n"


def test_an_optimiser_that_never_ends_is_done_without(cache):
    (cache / "sitecustomize.py").write_text(
        "import llvmlite.binding as llvm\n"
        "def forever(self):\n"
        "    while True: pass\n"
        "llvm.PassBuilder.getModulePassManager = forever\n"
    )
    script = f"import os; os.environ['PYTHONPATH'] = {str(cache)!r}; {LAUNCH}"
    assert ptx.python(script) == "7\n"
