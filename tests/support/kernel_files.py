"""Reads the cases in tests/kernels.

A case begins with `// case: NAME`. `// run:` gives the arguments of `support.ptx.run`, and
`// expect:` gives each thread's %out as a NumPy expression of `t`. What stands before `// kernel`,
if there is such a line, goes outside the kernel. `// unspecified` marks a result that a real GPU
need not give.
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
    is_specified: bool

    def ptx(self):
        return ptx.HEADER + ptx.kernel_text(self.body, self.declarations)

    def observations(self, device):
        results = ptx.run(self.body, self.declarations, device=device, **self.options).tolist()
        expected = np.broadcast_to(
            eval(self.expression, {"np": np, "t": np.arange(len(results))}), len(results)
        )
        return [((self.name, (t,)), got, int(expected[t]) % 2**32) for t, got in enumerate(results)]


def _cases(path):
    for text in path.read_text().split("// case: ")[1:]:
        name, _, text = text.partition("\n")
        fields = dict(re.findall(r"^// (run|expect): (.*)", text, re.MULTILINE))
        declarations, _, body = text.rpartition("// kernel\n")
        options = eval(f"dict({fields.get('run', '')})")
        yield KernelCase(
            f"{path.stem}: {name}",
            declarations,
            body,
            options,
            fields["expect"],
            "// unspecified" not in text,
        )


CASES = [
    case
    for path in sorted(Path(__file__).parents[1].glob("kernels/*.ptx"))
    for case in _cases(path)
]
