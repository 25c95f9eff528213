"""The manual's examples do what it says."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import softwarp as sw
from softwarp import hsail

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def run(page, **given):
    names = {"sw": sw, **given}
    for block in blocks(ROOT / page, "python"):
        exec(block, names)
    return names


def test_no_page_of_python_is_left_out():
    having = {page.stem for page in PAGES if blocks(page, "python")}
    assert having == {"README", "gcn3", "arrays", "hsail"}


@pytest.mark.parametrize("page", ["README.md", "docs/gcn3.md"])
def test_python_prints_what_its_comment_says(page, capsys):
    run(page)
    (promised,) = re.findall(r"^print\(.*\)  # (.*)", (ROOT / page).read_text(), re.M)
    assert promised in capsys.readouterr().out.splitlines()


def test_kernels_from_expressions():
    x, y = np.arange(12.0).reshape(2, 2, 3)
    total = run("docs/arrays.md", x=sw.to_device(x), y=sw.to_device(y))["total"]
    assert total.get().tolist() == ((2 * x + 3 * y) * y).sum(-1).tolist()


def test_hsail(monkeypatch):
    monkeypatch.chdir(ROOT / "benchmarks/hsail")
    a, b, total = np.arange(3000, dtype=np.float32).reshape(3, -1)
    text = Path("vector_add.hsail").read_text()
    brig = run("docs/hsail.md", a=a, b=b, total=total, text=text)["brig"]
    assert total.tolist() == (a + b).tolist()
    assert "st_global_f32" in hsail.to_text(hsail.read(brig))


def test_plain_c(tmp_path):
    (source,) = blocks(ROOT / "docs/source.md", "c")
    (tmp_path / "reverse.c").write_text(source)
    x = np.arange(64, dtype=np.float32)
    sw.load(tmp_path / "reverse.c")["reverse"][1, 64](x)
    assert x.tolist() == list(range(63, -1, -1))


@pytest.mark.parametrize(
    "session", [pytest.param(b, id=page.stem) for page in PAGES for b in blocks(page, "console")]
)
def test_a_command_prints_what_is_shown(session, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    command, *shown = session.rpartition("$ ")[2].splitlines()
    words = [sys.executable, "-m", *shlex.split(command)]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    printed = (done.stdout + done.stderr).replace(f"{tmp_path}/", "").splitlines()
    assert shown and set(shown) <= set(printed), printed


def test_the_demo(capsys):
    runpy.run_path(str(ROOT / "examples/demo.py"), run_name="__main__")
    assert "matches NumPy" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
