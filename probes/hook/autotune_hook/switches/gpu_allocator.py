"""Whether PyTorch's GPU allocator grows its segments, which wastes less when sizes vary."""

from __future__ import annotations

import os
from typing import Any

from .switch import Switch, Training

_VARIABLES = ("PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF")
_SETTING = "expandable_segments:True"


class GpuAllocator(Switch):
    knob = "gpu_allocator"

    @staticmethod
    def suits(training: Training) -> bool:
        # Settings of the user's own may not go with this one.
        return training.device == "cuda" and not any(name in os.environ for name in _VARIABLES)

    @classmethod
    def can_turn(cls, training: Training) -> bool:
        return False  # The memory that the allocator has already would stay as it is.

    @staticmethod
    def read(training: Training) -> Any:
        if training.device != "cuda":
            return None
        is_set = any(_SETTING in os.environ.get(name, "") for name in _VARIABLES)
        return "expandable" if is_set else "default"

    def apply(self) -> None:
        # The allocator reads the variable when CUDA is first used.
        if self.value == "expandable" and _VARIABLES[0] not in os.environ:
            os.environ[_VARIABLES[0]] = _SETTING
            self.on_undo(os.environ.pop, _VARIABLES[0])
