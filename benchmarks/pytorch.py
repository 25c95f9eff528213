"""Times PyTorch on `cuda` against the same on the CPU.

usage: pytorch.py PYTHON_WITH_TORCH
"""

import resource
import subprocess
import sys
import time
import timeit

UNDER_SOFTWARP = (sys.executable, "-m", "softwarp", "run", "--")


def start(device: str) -> None:
    began = time.perf_counter()
    import torch

    torch.ones(3, device=device).sum().item()
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"import and first operator, {device}: {time.perf_counter() - began:.2f} s, {memory:.0f} MB"
    )


def work(device: str) -> None:
    import torch
    from torch import nn

    x = torch.ones(4, device=device)
    tiny = min(timeit.repeat(lambda: x + x, number=1000, repeat=10))
    print(f"tiny operator, {device}: {1e3 * tiny:.1f} us")
    blocks = (m for _ in range(6) for m in (nn.Conv2d(64, 64, 3), nn.BatchNorm2d(64), nn.ReLU()))
    layer = nn.TransformerEncoderLayer(512, 8, dropout=0, batch_first=True)
    models = {
        "convolutions": (nn.Sequential(*blocks), (16, 64, 48, 48)),
        "transformer": (nn.TransformerEncoder(layer, 4), (4, 128, 512)),
    }
    for name, (model, shape) in models.items():
        optimiser = torch.optim.AdamW(model.to(device).parameters())
        batch = torch.randn(shape, device=device)

        def step(model=model, optimiser=optimiser, batch=batch) -> None:
            optimiser.zero_grad()
            model(batch).square().mean().backward()
            optimiser.step()

        taken = min(timeit.repeat(step, number=1, repeat=5))
        print(f"training step, {name}, {device}: {1e3 * taken:.0f} ms")


if __name__ == "__main__":
    if len(sys.argv) == 3:
        start(sys.argv[2])
        work(sys.argv[2])
    else:
        subprocess.run([sys.argv[1], __file__, "on", "cpu"], check=True)
        subprocess.run([*UNDER_SOFTWARP, sys.argv[1], __file__, "on", "cuda"], check=True)
