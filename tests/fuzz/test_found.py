"""Inputs that once brought out an error with no type, a hang or a huge allocation."""

from pathlib import Path

import pytest

from fuzz.targets import TARGETS


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("found").iterdir()), ids=lambda p: p.name
)
def test_it_is_read_or_refused(path):
    TARGETS[path.name.partition("-")[0]][0](path.read_bytes())
