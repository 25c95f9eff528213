"""One form of an instruction, as a case that runs."""

import itertools
import random
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from support.ptx import HEADER

from conformance import numbers

THREADS = 320
_SLOTS = 4  # operands, and results
_REGISTERS = {1: "pred", 8: "b16", 16: "b16", 32: "b32", 64: "b64"}


class Form(NamedTuple):
    """`text` reads a, b, c and e, and writes d and q.

    `model` takes the operands' bits. For each result it gives the bits, or a test of them where the
    specification allows several, or None where it allows any.
    """

    text: str
    results: str
    operands: str
    model: Callable

    def inputs(self):
        types, generator = self.operands.split(), random.Random(self.operands)
        crossed = list(itertools.product(*map(numbers.edges, types)))
        rows = crossed if len(crossed) <= 225 else generator.sample(crossed, 120)
        while len(rows) < THREADS:
            rows.append(tuple(numbers.random_value(type_, generator) for type_ in types))
        return rows

    def code(self, index):
        lines = []
        for slot, (name, type_) in enumerate(zip("abce", self.operands.split(), strict=False)):
            place, register = (
                f"[%in + {(index * _SLOTS + slot) * THREADS * 8}]",
                _REGISTERS[numbers.width(type_)],
            )
            load = (
                f"ld.global.u32 %flag, {place}; setp.ne.u32 {name}, %flag, 0;"
                if register == "pred"
                else f"ld.global.{register} {name}, {place};"
            )
            lines.append(f".reg .{register} {name}; {load}")
        stores = []
        for slot, (name, type_) in enumerate(zip("dq", self.results.split(), strict=False)):
            place, size = f"[%out + {(index * _SLOTS + slot) * THREADS * 8}]", numbers.width(type_)
            lines.append(f".reg .{_REGISTERS[size]} {name};")
            stores.append(
                f"selp.u32 %flag, 1, 0, {name}; st.global.u32 {place}, %flag;"
                if size == 1
                else f"st.global.b{size} {place}, {name};"
            )
        return "\n".join(["{", *lines, f"{self.text};", *stores, "}"])


def plain(instruction, result, operands, model):
    """A form with one destination, and its operands in order."""
    names = ", ".join("abce"[: len(operands.split())])
    return Form(f"{instruction} d, {names}", result, operands, model)


class FormBatch(NamedTuple):
    """Several forms share a kernel, since compiling is what takes the time."""

    name: str
    forms: list

    def ptx(self):
        body = "\n".join(form.code(index) for index, form in enumerate(self.forms))
        return f"""{HEADER}
.visible .entry test(.param .u64 in, .param .u64 out) {{
    .shared .align 8 .b64 cells[{THREADS}];
    .reg .b64 %in, %out, %in_global, %in_shared; .reg .b32 %t, %flag;
    mov.u32 %t, %tid.x; ld.param.u64 %in, [in]; ld.param.u64 %out, [out];
    mad.wide.u32 %in, %t, 8, %in; mad.wide.u32 %out, %t, 8, %out;
    add.u64 %in_global, %in, {(_SLOTS - 1) * THREADS * 8};
    mov.u64 %in_shared, cells; mad.wide.u32 %in_shared, %t, 8, %in_shared;
{body}
    ret;
}}"""

    def observations(self, device):
        """For each result: what it is of, the bits that came out, and what was expected."""
        inputs = [form.inputs() for form in self.forms]
        given = np.zeros((len(self.forms), _SLOTS, THREADS), np.uint64)
        for block, rows in zip(given, inputs, strict=True):
            block[: len(rows[0])] = np.array(rows, np.uint64).T
        taken = np.zeros_like(given)
        device.load(self.ptx().encode())["test"].launch(1, THREADS, given, taken, timeout=60)
        for form, rows, block in zip(self.forms, inputs, taken.tolist(), strict=True):
            sizes = [numbers.width(type_) for type_ in form.results.split()]
            for thread, row in enumerate(rows):
                expected = form.model(*row)
                for slot, want in enumerate(
                    expected if isinstance(expected, tuple) else [expected]
                ):
                    yield (
                        (form.text, row),
                        block[slot][thread],
                        want % 2 ** sizes[slot] if isinstance(want, int) else want,
                    )
