"""The command's advice, baselines, and the page in a browser."""

import json
from pathlib import Path

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from support import oracles

import softwarp as sw
from tools.test_checking import softwarp

EXAMPLE = Path(__file__).parents[2] / "examples/transpose.cu"


@pytest.fixture(scope="module")
def profiled(tmp_path_factory):
    oracles.program("g++")
    folder = tmp_path_factory.mktemp("profile")
    done = softwarp(
        "profile", "--json", "p.json", "--html", "p.html", EXAMPLE, status=0, cwd=folder
    )
    return folder, done


@pytest.mark.xdist_group("profile")
def test_each_transpose_gets_the_line_to_mend(profiled):
    folder, done = profiled
    kernels = json.loads((folder / "p.json").read_text())["kernels"]
    advice = {
        k["kernel"].partition("(")[0]: {x["line"]: x["advice"] for x in k["lines"] if x["advice"]}
        for k in kernels
    }
    strided = "32 sectors a request where 4 would do: neighbouring threads are 4,096 bytes apart"
    assert (advice["naive"], [*advice["tiled"]], advice["padded"]) == ({9: [strided]}, [17], {})
    assert advice["tiled"][17][0].startswith(
        "31 bank conflicts a request: neighbouring threads are 128 bytes"
    )
    assert done.stdout == "0 elements are wrong\n" and strided in done.stderr


@pytest.mark.xdist_group("profile")
def test_a_baseline(profiled):
    folder, _ = profiled
    stored = json.loads((folder / "p.json").read_text())
    for kernel in stored["kernels"]:
        kernel["counters"]["global_store_sectors"] = (
            kernel["counters"]["global_store_sectors"] * 4 // 5
        )
    (folder / "old.json").write_text(json.dumps(stored))
    words = ["profile", "--kernel", "naive", "--baseline", "old.json", EXAMPLE, "--tolerance"]
    assert "+25.0%  worse" in softwarp(*words, "20%", status=1, cwd=folder).stderr
    assert "no counter is worse" in softwarp(*words, "0.3", status=0, cwd=folder).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"version": 2}', "a newer softwarp"), ('{"version": 1, "ker', "is no profile"), ("[]", "is no profile"),
     ('{"version": 1, "findings": []}', "lacks 'kernels'")],
)  # fmt: skip
def test_a_baseline_that_cannot_be_read(text, cause, tmp_path):
    (tmp_path / "old").write_text(text)
    assert (
        cause in softwarp("profile", "--baseline", tmp_path / "old", "--", "true", status=2).stderr
    )


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = oracles.program("chromium")
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1300,900"):
        options.add_argument(flag)
    with webdriver.Chrome(
        options, webdriver.ChromeService(oracles.program("chromedriver"))
    ) as driver:
        yield driver


def texts(browser, selector):
    return [found.text for found in browser.find_elements(By.CSS_SELECTOR, selector)]


def press(browser, selector, text):
    next(e for e in browser.find_elements(By.CSS_SELECTOR, selector) if text in e.text).send_keys(
        Keys.ENTER
    )


@pytest.mark.xdist_group("profile")
def test_the_page_by_keyboard(profiled, browser):
    browser.get((profiled[0] / "p.html").as_uri())
    press(browser, "#kernels th button", "Kernel")
    assert [name.partition("(")[0] for name in texts(browser, "#kernels td button")] == [
        "naive",
        "padded",
        "tiled",
    ]
    press(browser, "#kernels td button", "naive")
    assert "32 sectors of 32 bytes" in texts(browser, "#request")[0]
    assert len(texts(browser, "#request .link")) == 32
    press(browser, "#kernels td button", "tiled")
    assert "take 32 passes" in texts(browser, "#request")[0]
    press(browser, "summary", "tile[y][x] = in")
    browser.implicitly_wait(10)
    press(browser, "details button", "banks")
    assert "take 1 pass" in texts(browser, "#request")[0]
    assert "A100" in texts(browser, "#roofline")[0]

    def background(scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        return browser.find_element(By.TAG_NAME, "body").value_of_css_property("background-color")

    assert background("dark") != background("light")
    assert not browser.get_log("browser")


@pytest.mark.xdist_group("profile")
def test_text_stays_text_and_a_missing_file_shows_instructions(browser, tmp_path):
    hostile = '</script><img src=x onerror="document.title=1"> <!-- {data} ${x} &amp;'
    source = f"""template <class T> __global__ void k(T *x) {{ x[0] = 1; // {hostile}
        #line 7 "/missing.cu"
        x[threadIdx.x] += 2; }}
        template __global__ void k(float *);"""
    with sw.profiling() as profile:
        sw.compile(source)["k"][1, 1](sw.zeros(1, "f4"))
    (tmp_path / "framed.html").write_text(profile._repr_html_())
    browser.get((tmp_path / "framed.html").as_uri())
    browser.switch_to.frame(0)
    (shown,) = texts(browser, "#source")
    assert hostile in shown and "k<float>" in shown and "add.f32" in shown
    assert (
        browser.execute_script("return document.title + document.images.length")
        == "softwarp profile0"
    )


@pytest.mark.parametrize(("stride", "is_advised"), [(4, False), (32, True), (6, False), (16, True)])
def test_no_advice_for_accesses_that_ptxas_joins(stride, is_advised):
    """Four words side by side become one access of 16 bytes, or two of 8."""
    source = f"""extern "C" __global__ void sum(float *x) {{
        __shared__ float s[1024];
        float *own = s + {stride} * threadIdx.x;
        for (int i = threadIdx.x; i < 1024; i += 32) s[i] = x[i];
        __syncthreads();
        x[threadIdx.x] = own[0] + own[1] + own[2] + own[3];
    }}"""
    with sw.profiling() as profile:
        sw.load(oracles.nvcc(source))["sum"][1, 32](np.zeros(1024, np.float32))
    assert profile.kernels[0].counters["shared_bank_conflicts"] > 0
    assert ("bank conflicts a request" in str(profile)) == is_advised
    assert ("ptxas optimises further" in str(profile)) == is_advised
