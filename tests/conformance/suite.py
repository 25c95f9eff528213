"""All the cases, and the verdict on each."""

import hashlib
from typing import NamedTuple

from support import kernel_files

from conformance import atomics, conversions, floats, integers, matrices, video
from conformance.form import FormBatch

_BATCH = 40
_KEPT_DIFFERENCES = 12


def _batches(module):
    forms, name = list(module.forms()), module.__name__.rpartition(".")[2]
    return [
        FormBatch(f"{name} {i // _BATCH}", forms[i : i + _BATCH])
        for i in range(0, len(forms), _BATCH)
    ]


CASES = [
    batch
    for module in (integers, floats, conversions, video, atomics)
    for batch in _batches(module)
]
CASES += matrices.cases()
CASES += [case for case in kernel_files.CASES if case.is_specified]


class Verdict(NamedTuple):
    """The digests cover what was asked, and all that the specification fixes of the answers."""

    questions: str
    answers: str
    differences: list


def judge(case, device):
    questions, answers, differences = hashlib.sha256(), hashlib.sha256(), {}
    for question, got, expected in case.observations(device):
        exact = isinstance(expected, int)
        right = got == expected if exact else expected is None or expected(got)
        questions.update(repr(question).encode())
        answers.update(b"%d," % (got if exact else right))
        if not right and len(differences) < _KEPT_DIFFERENCES:
            text, operands = question
            wanted = f"{expected:#x}" if exact else "another"
            differences.setdefault(
                text, f"{text} on {', '.join(map(hex, operands))} gave {got:#x}, not {wanted}"
            )
    return Verdict(questions.hexdigest()[:16], answers.hexdigest()[:16], list(differences.values()))
