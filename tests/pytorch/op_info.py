"""Compares each of PyTorch's OpInfo entries on `cuda` with the CPU. It needs `softwarp run`.

usage: op_info.py DTYPE|gradients [SAMPLES] [PATTERN]
"""

import itertools
import re
import sys
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map

warnings.simplefilter("ignore")
# Their values are unset or random, so only shapes and types are compared.
UNPREDICTABLE = re.compile(r"empty|^resize|uniform|normal$|^rand|cauchy|exponential|geometric|bernoulli|multinomial|dropout|rrelu|fractional_max|multi_head|lowrank")  # fmt: skip
ONLY_FOR_THE_CPU = re.compile(r"sparse.mm.reduce|_for_cpu")  # though their entries do not say so
ONLY_FOR_CUDA = re.compile(r"jiterator")
WITH_FLOAT_STATISTICS = re.compile(r"native_(layer|batch)_norm|_batch_norm_with_update")
TOLERANCES = {torch.float16: 2e-2, torch.bfloat16: 1e-1, torch.float32: 1e-3}


def on_cpu(value):
    if isinstance(value, torch.Tensor):
        moved = value.detach().cpu()
        if (
            value.layout is torch.strided and not value.is_conj() and value.is_cuda
        ):  # with its strides
            moved = torch.empty(0, dtype=value.dtype).set_(value.untyped_storage().cpu(), value.storage_offset(), value.shape, value.stride())  # fmt: skip
        return moved.requires_grad_(value.requires_grad)
    return "cpu" if str(value).startswith("cuda") else value


def outcome(op, arguments, with_gradients):
    first, args, kwargs = arguments
    results = tree_leaves(op(first, *args, **kwargs))
    outputs = [each for each in results if isinstance(each, torch.Tensor) and each.requires_grad]
    inputs = [each for each in tree_leaves(arguments) if isinstance(each, torch.Tensor) and each.requires_grad]  # fmt: skip
    if with_gradients and outputs and inputs:
        total = sum(each.to_dense().abs().square().sum() for each in outputs)
        results += torch.autograd.grad(total, inputs, allow_unused=True)
    return [each.detach().cpu().to_dense() if isinstance(each, torch.Tensor) else each for each in results]  # fmt: skip


def compare(op, dtype, with_gradients, count):
    samples = op.sample_inputs("cuda", dtype, requires_grad=with_gradients)
    for sample in itertools.islice(samples, count):
        arguments = sample.input, sample.args, sample.kwargs
        twin = tree_map(on_cpu, arguments)
        found = outcome(op, arguments, with_gradients)
        is_widening = op.name == "_softmax_backward_data" and sample.args[-1] != dtype
        is_for_cuda = ONLY_FOR_CUDA.search(op.name) or sample.kwargs.get("pivot") is False or is_widening  # fmt: skip
        if is_for_cuda or dtype not in op.supported_dtypes("cpu"):
            continue
        expected = outcome(op, twin, with_gradients)
        is_random = UNPREDICTABLE.search(op.name) or sample.kwargs.get("dropout_p")
        tolerance = 1e30 if is_random else TOLERANCES.get(dtype, 1e-7)
        if is_random:
            found, expected = (tree_map(lambda t: torch.zeros_like(t) if isinstance(t, torch.Tensor) else t, each) for each in (found, expected))  # fmt: skip
        assert len(found) == len(expected)
        for ours, theirs in zip(found, expected, strict=True):
            if isinstance(ours, torch.Tensor):
                torch.testing.assert_close(
                    ours,
                    theirs,
                    rtol=tolerance,
                    atol=tolerance,
                    equal_nan=True,
                    check_dtype=not WITH_FLOAT_STATISTICS.search(op.name),
                )
            else:
                assert ours == theirs or ours != ours


def main(kind, count="4", pattern=""):
    with_gradients = kind == "gradients"
    dtype = torch.float64 if with_gradients else getattr(torch, kind)
    chosen = [op for op in op_db if dtype in op.supported_dtypes("cuda") and re.search(pattern, op.name)]  # fmt: skip
    chosen = [
        op
        for op in chosen
        if (op.supports_autograd or not with_gradients)
        and not ONLY_FOR_THE_CPU.search(op.full_name)
    ]
    failed = 0
    for op in chosen:
        try:
            compare(op, dtype, with_gradients, int(count))
        except Exception as error:
            failed += 1
            print(f"{op.full_name}: {' '.join(str(error).split())[:150]}", flush=True)
    print(f"{kind}: {len(chosen) - failed} of {len(chosen)} agree")
    return failed > 0.02 * len(chosen)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
