"""The manual's examples do what it says."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from support import manual, reference, running
from support.manual import PAGES, ROOT, blocks

import softwarp as sw
from softwarp import hsail


def run(page, **given):
    names = {"sw": sw, **given}
    for block in blocks(ROOT / page, "python"):
        exec(block, names)
    return names


def test_no_page_of_python_is_left_out():
    having = {page.stem for page in PAGES if blocks(page, "python")}
    assert having == {"README", "gcn3", "arrays", "hsail", "python"}


@pytest.mark.parametrize("page", ["README.md", "docs/gcn3.md", "docs/python.md"])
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


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.stem)
def test_commands_print_what_is_shown(page, tmp_path):
    manual.follow(page, tmp_path)


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run `make docs`"


def test_the_walkthrough_shows_the_real_ir(tmp_path):
    page = ROOT / "docs/walkthrough.md"
    (tmp_path / "twice.cu").write_text(blocks(page, "cuda")[0])
    np.save(tmp_path / "x.npy", np.zeros(128, np.float32))
    words = ["launch", "twice.cu", "twice", "--grid", "2", "--block", "64", "x.npy", "100"]
    stages = {"SOFTWARP_PRINT_AFTER": "all", "SOFTWARP_CPU": "x86-64-v3"}
    printed = running.softwarp(*words, cwd=tmp_path, **stages).stderr
    shown = [line for block in blocks(page, "ir") for line in block.splitlines()]
    printed, *shown = (re.sub(r"(%\w*\.?|\bb[.\w]*\.)\d+", "", text) for text in (printed, *shown))
    assert shown and [line for line in shown if line.split(" ...")[0] not in printed] == []


def test_troubleshooting_quotes_real_messages():
    source = "".join(p.read_text() for p in ROOT.glob("src/**/*") if p.suffix in (".py", ".c"))
    text = re.sub(r'"\s*\n\s*f?"', "", source)
    quoted = re.findall(r"^\| “(.+?)”", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    assert quoted and [words for words in quoted if words not in text] == []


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
