"""The number of processes that load batches."""

from __future__ import annotations

from typing import Any

from .loaders import LoaderSwitch
from .switch import Training

_ONLY_WITH_WORKERS = ("prefetch_factor", "persistent_workers", "timeout", "multiprocessing_context")


class Workers(LoaderSwitch):
    knob = "workers"

    @staticmethod
    def read(training: Training) -> Any:
        return training.loader.num_workers

    def change(self, arguments: dict[str, Any]) -> None:
        arguments["num_workers"] = self.value
        if self.value == 0:
            for name in _ONLY_WITH_WORKERS:
                arguments.pop(name, None)
