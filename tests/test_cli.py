import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import ptx

from softwarp.cli import main

SAXPY = ["launch", "saxpy.ptx", "saxpy", "--grid", "2", "--block", "4,1"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).parents[1] / "examples/saxpy.ptx", tmp_path)
    np.save("x.npy", np.arange(6, dtype=np.float32))
    np.save("y.npy", np.ones(6, np.float32))


def test_launch_writes_back_what_changed(capsys):
    assert main([*SAXPY, "6", "-2e0", "x.npy", "y.npy"]) == 0
    assert np.load("y.npy").tolist() == [1, -1, -3, -5, -7, -9]
    out, err = capsys.readouterr()
    assert out == "" and "y.npy" in err and "x.npy" not in err


def test_launch_can_keep_its_inputs():
    assert main([*SAXPY, "6", "1", "y.npy", "y.npy", "--out", "results"]) == 0
    assert (np.load("y.npy")[0], np.load("results/y.npy")[0]) == (1, 2)


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (["6", "1", "0", "y.npy"], 1, "illegal address"),
        (["6", "1", "x.npy"], 2, "takes 4 arguments"),
        (["6", "1", "z.npy", "y.npy"], 2, "z.npy is neither a number nor a readable file"),
        (["6", "1", "saxpy.ptx", "y.npy"], 2, "saxpy.ptx is not a .npy file"),
    ],
)
def test_a_failed_launch_changes_no_file(args, status, cause, capsys):
    assert main([*SAXPY, *args]) == status
    assert cause in capsys.readouterr().err
    assert np.load("y.npy").tolist() == [1] * 6


def test_bad_usage(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["launch", "saxpy.ptx", "saxpy", "--grid", "many", "--block", "1"])
    assert "'many' is not like 256" in capsys.readouterr().err


def test_inspect(capsys):
    kernels = [
        ptx.kernel_text(
            ".shared .u32 tile[9]; .local .u8 own[5];", ".const .u16 table[3];", "_Z4goodPfS_"
        ),
        ptx.kernel_text("istypep.texref %p0, %d0;", name="bad"),
    ]
    Path("two.ptx").write_text(ptx.HEADER + "".join(kernels))
    assert main(["inspect", "two.ptx", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    good, bad = report["kernels"]
    assert good["demangled"] == "good(float*, float*)"
    assert (good["shared_bytes"], good["local_bytes"], good["cannot_run"]) == (36, 5, None)
    assert good["parameters"][1] == {"name": "data", "type": ".u64", "offset": 8, "size": 8}
    assert "two.ptx, line" in bad["cannot_run"] and "istypep" in bad["cannot_run"]
    assert report["variables"] == [{"name": "table", "space": "const", "size": 6}]
    assert main(["inspect", "two.ptx"]) == 0
    assert f"cannot run: {bad['cannot_run']}" in capsys.readouterr().out


def test_names_cannot_steer_the_terminal(capsys):
    assert main(["inspect", "\x1b[2J.ptx"]) == 2
    assert capsys.readouterr().err == "softwarp: \\x1b[2J.ptx: No such file or directory\n"


@pytest.mark.parametrize(
    ("name", "version", "line"),
    [
        ("torch", "2.14.1", "ok       PyTorch    2.14.1 (tested"),
        ("torch", "2.13.0+cpu", "ok       PyTorch    2.13.0+cpu: it has no `cuda`"),
        ("jax-cuda12-plugin", "0.4.38", "missing  JAX        softwarp serves JAX from 0.10 on"),
    ],
)
def test_doctor_on_frameworks(name, version, line, capsys, monkeypatch, tmp_path):
    (tmp_path / "some-1.dist-info").mkdir()
    (tmp_path / "some-1.dist-info/METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert main(["doctor"]) == 0
    assert line in capsys.readouterr().out


def test_doctor(capsys, monkeypatch):
    assert main(["doctor"]) == 0
    assert "gave the right answer" in capsys.readouterr().out
    monkeypatch.setenv("SOFTWARP_THREADS", "0")
    assert main(["doctor"]) == 1
    assert "FAILED   threads" in capsys.readouterr().out
