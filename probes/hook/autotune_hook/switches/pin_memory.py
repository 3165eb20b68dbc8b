"""Whether batches are put in page-locked memory, from which a GPU copies faster."""

from __future__ import annotations

from typing import Any

from .loaders import LoaderSwitch, is_indexed
from .switch import Training, on_or_off


class PinMemory(LoaderSwitch):
    knob = "pin_memory"

    @staticmethod
    def suits(training: Training) -> bool:
        return training.device == "cuda" and is_indexed(training.loader)

    @staticmethod
    def read(training: Training) -> Any:
        return on_or_off(training.loader.pin_memory) if training.device == "cuda" else None

    def change(self, arguments: dict[str, Any]) -> None:
        arguments["pin_memory"] = self.value == "on"
