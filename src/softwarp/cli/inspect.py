"""Lists a module's kernels, their parameters and resources, and what cannot run."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from softwarp.api.files import read_input
from softwarp.cli.output import printable
from softwarp.errors import LoadError
from softwarp.loading.binary import Binary

_JSON_VERSION = 1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="the module; several are linked")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(options: argparse.Namespace) -> int:
    binary = Binary(read_input(options.files))
    report = {
        "version": _JSON_VERSION,
        "format": binary.manifest["format"],
        "target": binary.manifest["target"],
        "kernels": [_kernel(binary, name) for name in binary.manifest["kernels"]],
        "functions": binary.manifest["functions"],
        "variables": [
            {key: v[key] for key in ("name", "space", "size")} for v in binary.variables.values()
        ],
    }
    print(
        json.dumps(report, indent=2)
        if options.json
        else printable("\n".join(_lines(binary, report)))
    )
    return 0


def _kernel(binary: Binary, name: str) -> dict[str, Any]:
    found: dict[str, Any]
    try:
        found = dict(binary.kernel(name))
    except LoadError as error:
        found = {"parameters": [], "refusal": str(error)}
    sizes = {} if found["refusal"] else found
    return {
        "name": name,
        "demangled": binary.demangled[name],
        "parameters": [
            {key: p[key] for key in ("name", "type", "offset", "size")} for p in found["parameters"]
        ],
        "shared_bytes": sizes.get("shared_size"),
        "local_bytes": sizes.get("local_size"),
        "max_threads": found.get("max_threads"),
        "required_block": found.get("required_block"),
        "cannot_run": found["refusal"],
    }


def _lines(binary: Binary, report: dict[str, Any]) -> Iterator[str]:
    yield f"{binary.name}: {report['format'].upper()} for {report['target']}"
    for kernel in report["kernels"]:
        yield f"\nkernel {kernel['name']}"
        if kernel["demangled"] != kernel["name"]:
            yield f"  C++: {kernel['demangled']}"
        for parameter in kernel["parameters"]:
            yield f"  parameter {parameter['type']} {parameter['name']}"
        if kernel["max_threads"]:
            yield f"  at most {kernel['max_threads']} threads in a block"
        if kernel["required_block"]:
            yield f"  a block must be {' x '.join(map(str, kernel['required_block']))}"
        if kernel["cannot_run"]:
            yield f"  cannot run: {kernel['cannot_run']}"
        else:
            shared, local = kernel["shared_bytes"], kernel["local_bytes"]
            yield f"  {shared:,} bytes of shared memory, {local:,} of local memory"
    if report["functions"] or report["variables"]:
        yield ""
    for name in report["functions"]:
        yield f"device function {binary.demangled[name]}"
    for variable in report["variables"]:
        yield f"{variable['space']} variable {variable['name']}, {variable['size']:,} bytes"
