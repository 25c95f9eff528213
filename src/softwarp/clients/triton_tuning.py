"""Triton's autotuner. A CPU's timings say nothing of a GPU's, so none are taken."""

import math
from collections.abc import Iterator
from typing import Any

from softwarp import settings
from softwarp.standins.bridge import raw

_REJECTED, _CHOSEN = [math.inf] * 3, [0.0] * 3  # as three quantiles of a time
_ALLOWED = {2: 2e-2, 4: 2e-3, 8: 1e-9}  # of the largest magnitude, for floats of each size


def _tensors(arguments: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    return ((name, each) for name, each in arguments.items() if hasattr(each, "untyped_storage"))


def _is_close(found: Any, expected: Any) -> bool:
    """Another order of a sum may round in another way."""
    if not expected.is_floating_point() or not expected.numel():
        return bool(found.equal(expected))
    scale = expected.double().nan_to_num(0, 0, 0).abs().max().item()
    allowed = _ALLOWED.get(expected.element_size(), 0.15) * scale
    return bool(found.double().allclose(expected.double(), 0, allowed, equal_nan=True))


class _Round:
    """The choice for one set of arguments."""

    def __init__(self) -> None:
        self.first: Any = None  # configuration that fits
        self.results: dict[str, Any] = {}


def _require_fitting(tuner: Any, config: Any, args: Any, meta: dict[str, Any]) -> None:
    if config.pre_hook:
        config.pre_hook({**tuner.nargs, **meta, **config.all_kwargs()})
    tuner.fn.run(*args, **meta | config.all_kwargs() | {"warmup": True})._init_handles()


def _compare(tuner: Any, state: _Round, config: Any, args: Any, meta: dict[str, Any]) -> None:
    """Runs it on the arguments as they were given, and leaves them so."""
    given = {**tuner.nargs, **meta, **config.all_kwargs()}
    tensors = {name: each.detach() for name, each in _tensors(given)}
    saved = [(each.untyped_storage(), each.untyped_storage().clone()) for each in tensors.values()]
    tuner.pre_hook(given, reset_only=True)
    tuner.fn.run(*args, **meta | config.all_kwargs())
    state.results = state.results or {name: each.clone() for name, each in tensors.items()}
    for name, each in tensors.items():
        if not _is_close(each, state.results[name]):
            kernel = tuner.base_fn.__name__
            raw.say(f"`{kernel}` gives another `{name}` with {config}\n  than with {state.first}")
    for storage, before in saved:
        storage.copy_(before)


def _judge(tuner: Any, *args: Any, config: Any, **meta: Any) -> list[float]:
    """It takes the place of the method that times a configuration."""
    from triton.compiler.errors import CompileTimeAssertionFailure
    from triton.runtime.errors import OutOfResources

    state = vars(tuner).setdefault("softwarp_round", _Round())
    verdict = _REJECTED if state.first else _CHOSEN
    if not settings.tunes_all():
        raw.say_once(
            "autotuning takes the first configuration that fits; SOFTWARP_AUTOTUNE=all tries each"
        )
        if state.first:
            return verdict
    try:
        _require_fitting(tuner, config, args, meta)
    except (OutOfResources, CompileTimeAssertionFailure):
        return _REJECTED
    state.first = state.first or config
    if settings.tunes_all():
        _compare(tuner, state, config, args, meta)
    return verdict


def adapt(_: object) -> None:
    from triton.runtime.autotuner import Autotuner

    run = Autotuner.run

    def run_and_forget(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return run(tuner, *args, **kwargs)
        finally:
            vars(tuner).pop("softwarp_round", None)

    Autotuner._bench, Autotuner.run = _judge, run_and_forget
