"""Random calls from several threads, against a model of the orders that CUDA promises."""

import re
import subprocess
from pathlib import Path

import pytest
from support import oracles, running

from softwarp.clients.installation import bootstrap_text
from softwarp.standins import building
from softwarp.standins.bridge import embedding, exports
from softwarp.standins.cuda import natives
from softwarp.standins.cuda.descriptor import DRIVER
from softwarp.toolchain.own_c import PACKAGE

pytestmark = pytest.mark.xdist_group("order_model")
STEPS, SOURCE = 400, Path(__file__).parent / "order_model/model.cu"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    program = tmp_path_factory.mktemp("order_model") / "model"
    running.build("nvcc", SOURCE, "-o", program)
    return program


@pytest.mark.parametrize("seed", range(3))
def test_every_promised_order_holds(model, seed):
    done = running.run(model, seed, STEPS)
    assert int(re.fullmatch(r"checked (\d+) orders\n", done.stdout)[1]) > 4 * STEPS
    assert not done.stderr


def test_an_order_that_is_not_promised_is_seen_to_break(model):
    done = running.run(model, 0, STEPS, "wrong", status=1)
    assert re.search("before|ended at|overtook|too early", done.stdout)


def test_the_core_has_no_race_that_thread_sanitizer_finds(tmp_path):
    texts = building.definitions(bootstrap_text(), embedding.find())
    (tmp_path / "stubs.o").write_bytes(exports.compiled(texts + exports.source_of(DRIVER, 1)))
    (tmp_path / "core.c").write_text(natives.source())
    flags = "-g -O1 -fsanitize=thread -D_GNU_SOURCE -fPIC -fvisibility=hidden -shared"
    files = "core.c stubs.o -lm -Wl,-soname,libcuda.so.1 -o libcuda.so.1"
    command = [oracles.program("gcc"), *flags.split(), f"-I{PACKAGE}", *files.split()]
    subprocess.run(command, cwd=tmp_path, check=True)
    running.build("nvcc", "-g", "-c", "-Xcompiler=-fsanitize=thread", SOURCE, cwd=tmp_path)
    # Unlike a variable of the environment, this path does not reach the compiling process.
    own_driver = [f"-Wl,--no-as-needed,--disable-new-dtags,-rpath,{tmp_path}", "libcuda.so.1"]
    running.build("g++", "-fsanitize=thread", "model.o", *own_driver, "-lcudart", cwd=tmp_path)
    # The stub that nvcc writes for a kernel stores to a static variable in every launch.
    (tmp_path / "known").write_text("race:)::__f$\n")
    settings = {"SOFTWARP_MEMORY": "1G", "TSAN_OPTIONS": "suppressions=known"}
    for seed in range(2):
        # The sanitizer needs its own addresses to be free, so nothing may be placed at random.
        done = running.run("setarch", "-R", "./a.out", seed, STEPS, cwd=tmp_path, **settings)
        assert done.stdout.startswith("checked") and not done.stderr
