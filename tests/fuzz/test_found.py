"""A quick sample of what `make fuzz` does, and every input that it has found a fault with."""

import random
from pathlib import Path

import pytest

from fuzz.targets import TARGETS


@pytest.mark.parametrize("target", TARGETS)
def test_damaged_input_is_read_or_refused(target):
    (read, samples), generator = TARGETS[target], random.Random(0)
    for path in Path(__file__).with_name("found").glob(f"{target}-*"):
        read(path.read_bytes())
    for sample in generator.choices(samples(), k=30):
        damaged = bytearray(sample)
        damaged[generator.randrange(len(sample))] = generator.randrange(256)
        read(bytes(damaged))
