"""`%load_ext softwarp` and `%%cuda`, in a plain Python kernel."""

import nbformat
import pytest
from nbclient import NotebookClient
from support import oracles

RACE = """%%cuda --check
__global__ void reverse(int *x) {
    __shared__ int s[64];
    s[threadIdx.x] = 1; /* <script>alert("$1")</script> */
    x[threadIdx.x] = s[63 - threadIdx.x];
}
int main() { int *x; cudaMalloc(&x, 256); reverse<<<1, 64>>>(x); return cudaFree(x); }
"""
DRIVER = """import ctypes
driver, count = ctypes.CDLL("libcuda.so.1"), ctypes.c_int()
print(driver.cuInit(0), driver.cuDeviceGetCount(ctypes.byref(count)), count.value)
"""
CELLS = {
    "before": "import softwarp as sw; x = sw.zeros(3, 'int32') + 1",
    "load": "%load_ext softwarp",
    "driver": DRIVER,
    "after": "print((x + 1).get())",
    "plain": '%%cuda -DN=2 -- "a b"\n__global__ void k() { printf("%d\\n", N); }\nint main(int, char **words) { k<<<1, 1>>>(); cudaDeviceSynchronize(); puts(words[1]); }',
    "check": RACE,
    "profile": RACE.replace("--check", "--profile"),
    "mistake": "%%cuda --check\nint main() {\n  return absent;\n}",
}


def executed(cells, folder):
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells.values())])
    place = {"metadata": {"path": str(folder)}}
    NotebookClient(notebook, kernel_name="python3", allow_errors=True, resources=place).execute()
    return {name: cell.outputs for name, cell in zip(cells, notebook.cells, strict=True)}


def printed(outputs):
    return "".join(each.get("text", "") for each in outputs)


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    oracles.program("g++")
    return executed(CELLS, tmp_path_factory.mktemp("notebook"))


pytestmark = pytest.mark.xdist_group("notebook")


def test_the_running_kernel_gets_a_gpu(outputs):
    assert outputs["load"] == []
    assert printed(outputs["driver"]) == "0 0 1\n"
    assert printed(outputs["after"]) == "[2 2 2]\n"


def test_a_cell_runs(outputs):
    assert printed(outputs["plain"]) == "2\na b\n"


def test_findings_are_html_in_which_source_stays_text(outputs):
    (shown,) = outputs["check"]
    page = shown.data["text/html"]
    assert "at cell.cu:4," in page and "at cell.cu:5," in page and ">race<" in page
    assert "&lt;script&gt;alert(" in page and "<script" not in page


def test_a_profile_is_shown(outputs):
    (shown,) = outputs["profile"]
    assert "<iframe" in shown.data["text/html"] and "reverse(int*)" in shown.data["text/plain"]


def test_a_mistake_fails_the_cell_at_its_line(outputs):
    assert "cell.cu:3:10: error" in printed(outputs["mistake"])
    assert [each.output_type for each in outputs["mistake"] if "text" not in each] == ["error"]


def test_it_says_what_came_too_early(tmp_path):
    (tmp_path / "triton.py").touch()
    said = printed(executed({"": "import triton\n%load_ext softwarp"}, tmp_path)[""])
    assert "triton. Restart the kernel" in said
