"""Adapts a module as soon as the program has imported it."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _Watcher:
    def __init__(self) -> None:
        self.waiting: dict[str, Callable[[Any], None]] = {}

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        adapt = self.waiting.pop(name, None)
        spec = importlib.util.find_spec(name) if adapt else None
        if adapt and spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: ModuleType) -> None:
                execute(module)
                adapt(module)

            spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec


_watcher = _Watcher()


def after_import(name: str, adapt: Callable[[Any], None]) -> None:
    if name in sys.modules:
        adapt(sys.modules[name])
        return
    if not _watcher.waiting and _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)
    _watcher.waiting[name] = adapt
