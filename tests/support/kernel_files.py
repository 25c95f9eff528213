"""Reads the cases in tests/kernels.

A case begins with `// case: NAME`. `// run:` gives the arguments of `support.ptx.run`, and
`// expect:` gives each thread's %out as a NumPy expression of `t`. What stands before `// kernel`,
if there is such a line, goes outside the kernel.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from support import ptx


class KernelCase(NamedTuple):
    name: str
    declarations: str
    body: str
    options: dict
    expression: str

    def run(self):
        return ptx.run(self.body, self.declarations, **self.options)

    def expected(self, threads):
        values = eval(self.expression, {"np": np, "t": np.arange(threads)})
        return np.broadcast_to(values, threads).astype(np.int64).astype(np.uint32)


def _cases(path):
    for text in path.read_text().split("// case: ")[1:]:
        name, _, text = text.partition("\n")
        fields = dict(re.findall(r"^// (run|expect): (.*)", text, re.MULTILINE))
        declarations, _, body = text.rpartition("// kernel\n")
        options = eval(f"dict({fields.get('run', '')})")
        yield KernelCase(f"{path.stem}: {name}", declarations, body, options, fields["expect"])


CASES = [
    case
    for path in sorted(Path(__file__).parents[1].glob("kernels/*.ptx"))
    for case in _cases(path)
]
