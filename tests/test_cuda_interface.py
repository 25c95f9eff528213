"""The stand-ins' symbols, parameters and codes, against NVIDIA's headers."""

import re

import pytest
from support import functions, oracles

from softwarp.standins.cuda import status
from softwarp.standins.cuda.descriptor import DRIVER, RENAMED, driver_symbols
from softwarp.standins.cuda.natives import natives

WIDE = r"\*|\[|size_t|long long|uint64|CUdeviceptr|CUmemLocation|cudaMemLocation|Handle(_t|_v1)? |Object(_t)? |(?<!Error)_t (?!value)|Callback |Fn |2DSize"
HANDLE = r"CU(context|stream|event|module|function|library|kernel|array|mipmappedArray|graph(Node|Exec)?|linkState|memoryPool|userObject) "
BY_VALUE = {
    "dim3": ["wide", "narrow"],
    "cudaExtent": ["WORDS(3)"],
    "cudaPitchedPtr": ["WORDS(4)"],
    "(CUipc|cudaIpc)": ["WORDS(8)"],
}


def header(name):
    text = oracles.from_cuda_wheel(f"include/{name}").read_text()
    return re.sub(r"/\*.*?\*/|//[^\n]*|__dv\([^)]*\)", "", text, flags=re.DOTALL)


def signatures(symbol):
    """Those of its entries in Python and in C, word by word."""
    widths = {"Q": ["wide"], "12s4x": ["wide", "narrow"]}
    if found := DRIVER.entry(symbol):
        yield [
            width
            for each in found.parameters
            for width in (widths.get(each.format, ["narrow"]) if "word" in each.carriers else each.carriers)
        ]  # fmt: skip
    if native := natives().get(symbol):
        yield ["wide" if re.search(r"\*|^word ", each) else "narrow" for each in native.parameters]


def widths_of(c):
    by_value = [sizes for name, sizes in BY_VALUE.items() if re.search(name, c) and "*" not in c]
    is_wide = re.search(f"{WIDE}|{HANDLE}", c) and not re.search(r"cuuint32_t \w", c)
    return by_value[0] if by_value else ["wide" if is_wide else "narrow"]


def mismatch(symbol, parameters):
    """An entry may ignore the last parameters. One that reads 32 bits as 64 would see garbage."""
    declared = [w for p in parameters.split(",") for w in widths_of(" ".join(p.split()) + " ")]
    wrong = [own for own in signatures(symbol) if own != declared[: len(own)]]
    return (symbol, wrong, parameters) if wrong else None


def test_the_drivers_functions():
    since = dict(word.partition("@")[::2] for word in status.listed("driver").split())
    pattern = r"PFN_(\w+)_v(\d{4,5})\s*\)\s*\((.*?)\);"
    declared = re.findall(pattern, header("cudaTypedefs.h"), re.DOTALL)
    known = [row for row in declared if int(row[1]) <= 13050]
    assert len(known) > 500 and {name for name, _, _ in known} <= {*driver_symbols()}
    problems = []
    for name, version, parameters in known:
        usable = [
            s
            for s in since
            if re.fullmatch(rf"{name}(_v\d)?", s) and int(since[s] or 0) <= int(version)
        ]
        problems.append(mismatch(max(usable), parameters))
    assert list(filter(None, problems)) == []


def test_the_runtimes_functions():
    declared = re.findall(
        r"CUDARTAPI (cuda\w+?)\((.*?)\);", header("cuda_runtime_api.h"), re.DOTALL
    )
    problems = [mismatch(RENAMED[13].get(name, name), parameters) for name, parameters in declared]
    assert len(declared) > 300 and list(filter(None, problems)) == []


@pytest.mark.parametrize(
    ("name", "prefix"), [("cuda.h", "CUDA_ERROR_"), ("driver_types.h", "cudaError")]
)
def test_the_names_of_errors(name, prefix):
    declared = {
        int(code): word for word, code in re.findall(rf"({prefix}\w+)\s*=\s*(\d+)", header(name))
    }
    ours = {code: status.name_of(code, prefix == "cudaError") for code in range(1, 1000)}
    ours = {code: word for code, word in ours.items() if word}
    assert len(ours) > 90 and ours.items() <= declared.items()


def test_the_page_is_current():
    assert functions.PAGE.read_text() == functions.page(), "run `make docs`"
