import re

import pytest
from support import coverage, ptx

import softwarp as sw

INSTRUCTIONS = sorted({name for names in coverage.SPECIFICATION.values() for name in names.split()})
NEWEST = ".version 9.0\n.target sm_{}\n.address_size 64\n"


def test_the_page_is_current():
    assert coverage.PAGE.read_text() == coverage.page(), "run `make docs`"


@pytest.mark.parametrize("instruction", INSTRUCTIONS)
def test_the_front_end_does_as_the_page_says(instruction):
    """One that runs is known, and objects to operands and a modifier that no instruction has."""
    reason, instruction = (
        coverage.refusal(instruction),
        coverage.FORMS.get(instruction, instruction),
    )
    header = NEWEST.format("90a" if instruction.startswith("wgmma") else "100a")
    with pytest.raises(
        sw.LoadError, match=rf"line \d+: `{re.escape(instruction)}.unheard`"
    ) as caught:
        kernel = ptx.kernel_text(f"{instruction}.unheard 1, 2, 3, 4, 5, 6, 7;")
        sw.load((header + kernel).encode())["test"]
    if reason:
        assert str(caught.value).endswith(f"not supported: {reason}")
    else:
        assert "no such instruction" not in str(caught.value) and "not supported:" not in str(
            caught.value
        )
