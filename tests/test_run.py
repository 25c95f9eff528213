"""`softwarp run`, and what surrounds the stand-in libraries."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support import ptx, running

from softwarp.standins.bridge import embedding

TESTS = str(Path(__file__).parent)


def python(script, **options):
    prelude = "import ctypes, numpy as np, softwarp as sw\nfrom support.ptx import *\n"
    return running.run(sys.executable, "-c", prelude + script, PYTHONPATH=TESTS, **options)


def test_streams_arguments_and_status_pass_through():
    script = 'cat; echo "$1" >&2; exit 7'
    done = running.run("sh", "-c", script, "sh", "--timeout $x", input="in", status=7)
    assert (done.stdout, done.stderr) == ("in", "--timeout $x\n")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGALRM])
def test_signals_pass_through(number):
    words = running.command("sh", "-c", "echo ready; exec sleep 60")
    process = subprocess.Popen(words, stdout=subprocess.PIPE, start_new_session=True)
    process.stdout.readline()
    process.send_signal(number)
    ptx.output_of(process, -number)


COUNTS_SIGNALS = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN])
print(flush=True)
print(sum(1 for _ in iter(lambda: signal.sigtimedwait([signal.SIGRTMIN], 1), None)))
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(send):
    words = running.command(sys.executable, "-c", COUNTS_SIGNALS)
    process = subprocess.Popen(words, stdout=subprocess.PIPE, start_new_session=True)
    process.stdout.readline()
    send(process.pid, signal.SIGRTMIN)
    assert ptx.output_of(process) == b"1\n"


def test_ignored_and_blocked_signals_stay_so():
    def change():
        signal.signal(signal.SIGINT, signal.SIG_IGN), signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    words = ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]
    alone, under_run = (subprocess.check_output(w, preexec_fn=change) for w in (words, running.command(*words)))  # fmt: skip
    assert under_run == alone


def test_the_program_ends_with_a_command_that_is_killed():
    with subprocess.Popen(running.command("sh", "-c", "echo; exec sleep 600"), stdout=subprocess.PIPE) as process:  # fmt: skip
        process.stdout.readline()
        process.kill()
        assert process.communicate(timeout=60)[0] == b""


def test_bad_usage():
    assert "cannot run absent" in running.run("absent", status=127).stderr
    assert "give a command" in running.run(status=2).stderr
    assert "--timeout" in running.run("true", flags=["--timeout", "0"], status=2).stderr
    assert "SOFTWARP_ARCH" in running.run("true", status=2, SOFTWARP_ARCH="sm_1").stderr


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_require_launch(device):
    options = {"flags": ["--require-launch"], "SOFTWARP_DEVICE": device}
    assert "no kernel was launched" in python("sw.zeros(1)", status=1, **options).stderr
    assert python("print(run('mov.u32 %out, %t;')[-1])", **options).stdout == "31\n"


def test_a_sample_of_the_conformance_cases_through_the_driver():
    done = python(
        "from conformance.suite import CASES, judge\n"
        "print([line for case in CASES[::9] for line in judge(case, sw.device('cuda')).differences])"
    )
    assert done.stdout == "[]\n"


def test_ctrl_c_reaches_a_program_that_waits_for_a_kernel():
    done = python("""
import os, signal, threading
driver, handle = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
driver.cuInit(0), driver.cuCtxCreate_v2(ctypes.byref(handle), 0, 0)
driver.cuModuleLoadData(ctypes.byref(handle), (HEADER + ".entry k() { again: bra again; }").encode())
driver.cuModuleGetFunction(ctypes.byref(handle), handle, b"k")
assert driver.cuLaunchKernel(handle, 1, 1, 1, 1, 1, 1, 0, None, None, None) == 0
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    driver.cuCtxSynchronize()
    for _ in range(1000): pass
except KeyboardInterrupt:
    print("interrupted")
""")
    assert done.stdout == "interrupted\n"


def test_nvidia_smi_and_nvml():
    settings = {"SOFTWARP_DEVICES": "2", "SOFTWARP_MEMORY": "1G", "SOFTWARP_ARCH": "sm_89"}
    query = ["--query-gpu=index,name,compute_cap,memory.total", "--format=csv,noheader"]
    assert running.run("nvidia-smi", *query, **settings).stdout.splitlines() == [
        f"{i}, softwarp virtual GPU (sm_89), 8.9, 1024 MiB" for i in (0, 1)
    ]
    assert running.run("nvidia-smi", "-L", **settings).stdout.count("UUID: GPU-") == 2
    script = """
nvml, count, name = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_uint(), ctypes.create_string_buffer(96)
handle = ctypes.c_void_p()
print(nvml.nvmlInit_v2(), nvml.nvmlDeviceGetCount_v2(ctypes.byref(count)), count.value)
print(nvml.nvmlDeviceGetHandleByIndex_v2(2, ctypes.byref(handle)), nvml.nvmlDeviceGetHandleByIndex_v2(1, ctypes.byref(handle)))
print(nvml.nvmlDeviceGetName(handle, name, 96), name.value.decode())
"""
    assert python(script, **settings).stdout == "0 0 2\n2 0\n0 softwarp virtual GPU (sm_89)\n"


def test_the_runtime_of_cuda_12():
    script = """
runtime, version, memory = ctypes.CDLL("libcudart.so.12"), ctypes.c_int(), ctypes.c_void_p()
print(runtime.cudaRuntimeGetVersion(ctypes.byref(version)), version.value // 1000)
print(runtime.cudaMallocManaged(ctypes.byref(memory), ctypes.c_size_t(4), 1), runtime.cudaMemset(memory, 65, ctypes.c_size_t(4)))
print(ctypes.string_at(memory, 4))
"""
    assert python(script).stdout == "0 12\n0 0\nb'AAAA'\n"


def test_a_damaged_installation_is_made_again():
    folder = Path(running.run("sh", "-c", "echo $TRITON_LIBCUDA_PATH").stdout.strip())
    (folder / "libcuda.so.1").write_bytes(bytes((folder / "libcuda.so.1").stat().st_size))
    assert "softwarp" in python("print(sw.device('cuda').description)").stdout


def test_the_cache_may_go_while_a_program_runs(tmp_path):
    shutil.copytree(os.environ["SOFTWARP_CACHE"], tmp_path / "a cache")
    script = f"import shutil; shutil.rmtree({str(tmp_path / 'a cache')!r}); print(run('mov.u32 %out, 5;', device=sw.device('cuda'))[0])"
    assert python(script, SOFTWARP_CACHE=str(tmp_path / "a cache")).stdout == "5\n"


@pytest.mark.parametrize("state", ["/proc/none", "with a space"])
def test_without_a_place_to_install_nothing_is_left_behind(state, tmp_path):
    (tmp_path / "tmp").mkdir()
    settings = {"XDG_STATE_HOME": str(tmp_path / state), "TMPDIR": str(tmp_path / "tmp")}
    assert "softwarp" in python("print(sw.device('cuda').description)", **settings).stdout
    assert list(tmp_path.rglob("*")) == [tmp_path / "tmp"]


def test_a_jupyter_kernel(tmp_path):
    words = [sys.executable, "-m", "softwarp", "jupyter", "--name", "gpu"]
    subprocess.run(words, env=os.environ | {"JUPYTER_DATA_DIR": str(tmp_path)}, check=True)
    argv = json.loads((tmp_path / "kernels/gpu/kernel.json").read_text())["argv"]
    assert argv[:5] == running.command() and argv[-3:] == [
        "ipykernel_launcher",
        "-f",
        "{connection_file}",
    ]


def test_a_python_without_a_shared_library_borrows_the_systems(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "base_prefix", str(tmp_path / "static"))
    monkeypatch.setattr(embedding.sysconfig, "get_config_var", lambda name: None)
    monkeypatch.setattr(embedding.sysconfig, "get_python_version", lambda: "3.15")
    monkeypatch.setattr(embedding, "_SYSTEM_PREFIXES", [str(tmp_path)])
    (tmp_path / "lib64").mkdir()
    (tmp_path / "lib64/libpython3.10.so.1.0").touch()
    assert str(embedding.find().library) == "libpython3.15.so.1.0"
    (tmp_path / "lib64/libpython3.12.so.1.0").touch()
    assert embedding.find() == (tmp_path / "lib64/libpython3.12.so.1.0", str(tmp_path))
