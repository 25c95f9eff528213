"""An `nvidia-smi` with the table, `-L` and the everyday queries."""

import argparse
import sys

from softwarp import settings
from softwarp.abi.kernels import MIB
from softwarp.standins.cuda.gpus import CUDA_RELEASE, DRIVER_VERSION, Gpu


def _fields(gpu: Gpu) -> dict[str, tuple[object, str]]:
    """With their units. Other processes' use of memory is not known."""
    return {
        "index": (gpu.physical, ""),
        "count": (settings.devices(), ""),
        **dict.fromkeys(("name", "gpu_name"), (gpu.name, "")),
        **dict.fromkeys(("uuid", "gpu_uuid"), (gpu.uuid_text, "")),
        **dict.fromkeys(("pci.bus_id", "gpu_bus_id"), (f"0000{gpu.bus_id}", "")),
        "driver_version": (DRIVER_VERSION, ""),
        "compute_cap": (gpu.architecture / 10, ""),
        "memory.total": (gpu.capacity // MIB, "MiB"),
    }


def main(stand_ins: str) -> None:
    parser = argparse.ArgumentParser(prog="nvidia-smi", description=__doc__)
    parser.add_argument("-L", "--list-gpus", action="store_true")
    parser.add_argument("-i", "--id", type=int)
    parser.add_argument("--query-gpu", default="")
    parser.add_argument("--format", default="csv")
    options = parser.parse_args()
    gpus = [Gpu(i, i) for i in range(settings.devices()) if options.id in (None, i)]
    if not gpus:
        sys.exit("No devices were found")
    if options.query_gpu:
        _query(gpus, [name.strip() for name in options.query_gpu.split(",")], options.format)
        return
    if not options.list_gpus:
        print(f"Driver Version: {DRIVER_VERSION}    CUDA Version: {CUDA_RELEASE}")
    for gpu in gpus:
        print(f"GPU {gpu.physical}: {gpu.name} (UUID: {gpu.uuid_text})")


def _query(gpus: list[Gpu], names: list[str], format_: str) -> None:
    rows = [[_fields(gpu).get(name, ("[N/A]", "")) for name in names] for gpu in gpus]
    if "noheader" not in format_:
        print(
            ", ".join(
                f"{name} [{unit}]" if unit else name
                for name, (_, unit) in zip(names, rows[0], strict=True)
            )
        )
    for row in rows:
        print(
            ", ".join(f"{value} {unit * ('nounits' not in format_)}".strip() for value, unit in row)
        )
