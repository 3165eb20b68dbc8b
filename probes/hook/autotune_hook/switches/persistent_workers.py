"""Whether a loader keeps its workers from one epoch to the next."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any

import torch

from .loaders import LoaderSwitch
from .switch import Function, Training, on_or_off


def _is_being_read(loader: Any) -> bool:
    """True if the script holds the loader's iterator, and has not reached its end."""
    with suppress(AttributeError, TypeError):
        is_held = sys.getrefcount(loader._iterator) > 2
        return bool(is_held and 0 < loader._iterator._num_yielded < len(loader))
    return False


def _iterate(original: Function, loader: Any) -> Any:
    # A persistent loader has a single iterator. A script that takes a batch to look at in the
    # middle of an epoch would thereby start that epoch again.
    if _is_being_read(loader):
        loader._iterator = None
    return original(loader)


class PersistentWorkers(LoaderSwitch):
    knob = "persistent_workers"

    @staticmethod
    def read(training: Training) -> Any:
        return on_or_off(training.loader.persistent_workers)

    def change(self, arguments: dict[str, Any]) -> None:
        arguments["persistent_workers"] = self.value == "on" and bool(arguments.get("num_workers"))

    def apply(self) -> None:
        super().apply()
        self.wrap(torch.utils.data.DataLoader, "__iter__", _iterate)
