"""Compiles the stand-in libraries."""

import os
from concurrent.futures import ThreadPoolExecutor

from softwarp import settings
from softwarp.standins.bridge import embedding, exports, headers
from softwarp.standins.cuda import natives
from softwarp.standins.cuda.descriptor import DRIVER
from softwarp.standins.libraries import COMPUTING, STAND_INS
from softwarp.standins.nvjitlink.descriptor import ASAN_OPTIONS
from softwarp.standins.routines.library import folder_of
from softwarp.toolchain import host
from softwarp.toolchain.own_c import PACKAGE


def _c_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(text)) + '"'


def definitions(bootstrap: str, python: embedding.Python) -> str:
    """The texts that the libraries' own C needs."""
    constants = {
        "LIBPYTHON": str(python.library),
        "WITHOUT_PYTHON": embedding.ADVICE,
        "ASAN_OPTIONS": ASAN_OPTIONS,
        "PYTHON_HOME": python.home,
        "BOOTSTRAP": f"{bootstrap}from softwarp.standins.libraries import look_up\n",
    }
    return "".join(f"#define {name} {_c_string(text)}\n" for name, text in constants.items())


def build_all(bootstrap: str, python: embedding.Python) -> dict[str, bytes]:
    """The libraries and their headers, by their paths in the stand-ins' folder."""
    texts = definitions(bootstrap, python)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        core = pool.submit(host.compile_c, natives.source(), PACKAGE, "-O2")
        objects = [
            (each, major, pool.submit(exports.compiled, texts + exports.source_of(each, major)))
            for each in STAND_INS
            for major in each.majors
        ]
        (_, major, stubs), *others = objects
        driver = exports.linked(DRIVER, major, stubs.result(), core.result())
        linked = {DRIVER.soname(major): driver}
        for is_dependent in (False, True):
            jobs = {}
            for each, major, code in others:
                if bool(each.needs) == is_dependent:
                    needed = [linked[f"lib{each.needs}.so.{major}"]] if each.needs else []
                    inputs: list[str | bytes] = [code.result(), driver, "--no-as-needed"]
                    inputs += [*needed, "--as-needed"]
                    jobs[each.soname(major)] = pool.submit(exports.linked, each, major, *inputs)
            linked |= {soname: job.result() for soname, job in jobs.items()}
    files = {f"lib/{soname}": content for soname, content in linked.items()}
    for each in COMPUTING:
        for name, text in headers.headers_of(each, folder_of(each) / "include").items():
            files[f"{settings.STAND_IN_HEADERS}/{name}"] = text.encode()
    return files
