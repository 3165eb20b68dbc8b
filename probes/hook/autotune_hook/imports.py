"""Runs a callback as soon as the script has imported a module, without importing it first."""

from __future__ import annotations

import sys
from typing import Any, Callable

from .faults import guarded


class _ImportWatcher:
    """A finder for `sys.meta_path` that lets the other finders do the work."""

    def __init__(self, name: str, callback: Callable[[], None]) -> None:
        self._name = name
        self._callback = callback

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self._name or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None and spec.loader is not None:
                guarded(self._wrap_loader, spec.loader)
                return spec
        return None

    def _wrap_loader(self, loader: Any) -> None:
        execute = loader.exec_module

        # Libraries look modules up without loading them, so the watcher stays until one is loaded.
        def execute_and_call_back(module: Any) -> None:
            execute(module)
            if module.__name__ == self._name and self in sys.meta_path:
                sys.meta_path.remove(self)
                guarded(self._callback)

        loader.exec_module = execute_and_call_back


def after_import(name: str, callback: Callable[[], None]) -> None:
    """Calls the callback once: now if the module is imported, or else right after its import."""
    if name in sys.modules:
        guarded(callback)
    else:
        sys.meta_path.insert(0, _ImportWatcher(name, callback))
