"""Random calls from several threads, against a model of the orders that CUDA promises."""

import re
from pathlib import Path

import pytest
from support import running

pytestmark = pytest.mark.xdist_group("order_model")
STEPS = 400


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    program = tmp_path_factory.mktemp("order_model") / "model"
    running.build("nvcc", Path(__file__).parent / "order_model/model.cu", "-o", program)
    return program


@pytest.mark.parametrize("seed", range(3))
def test_every_promised_order_holds(model, seed):
    done = running.run(model, seed, STEPS)
    assert int(re.fullmatch(r"checked (\d+) orders\n", done.stdout)[1]) > 4 * STEPS
    assert not done.stderr


def test_an_order_that_is_not_promised_is_seen_to_break(model):
    done = running.run(model, 0, STEPS, "wrong", status=1)
    assert re.search("before|ended at|overtook|too early", done.stdout)
