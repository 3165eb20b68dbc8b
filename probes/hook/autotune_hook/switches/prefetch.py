"""The batches that each worker loads ahead."""

from __future__ import annotations

from typing import Any

from .loaders import LoaderSwitch
from .switch import Training


class Prefetch(LoaderSwitch):
    knob = "prefetch"

    @staticmethod
    def read(training: Training) -> Any:
        return training.loader.prefetch_factor

    def change(self, arguments: dict[str, Any]) -> None:
        if arguments.get("num_workers"):
            arguments["prefetch_factor"] = self.value
