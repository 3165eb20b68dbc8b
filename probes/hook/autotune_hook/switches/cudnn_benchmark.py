"""Whether cuDNN times its algorithms for each shape of a convolution, and keeps the fastest."""

from __future__ import annotations

from typing import Any

import torch

from . import first_calls
from .switch import Switch, Training, on_or_off


class CudnnBenchmark(Switch):
    knob = "cudnn_benchmark"
    subject = "model"

    @staticmethod
    def suits(training: Training) -> bool:
        # A script that asks for the same result in every run must keep it.
        is_exact = (
            torch.backends.cudnn.deterministic or torch.are_deterministic_algorithms_enabled()
        )
        return first_calls.is_possible and not is_exact

    @classmethod
    def can_turn(cls, training: Training) -> bool:
        return False  # PyTorch keeps the algorithm for each shape, however that was chosen.

    @staticmethod
    def read(training: Training) -> Any:
        convolves = any(isinstance(m, torch.nn.modules.conv._ConvNd) for m in training.layers())
        if training.device != "cuda" or not convolves:
            return None
        return on_or_off(torch.backends.cudnn.benchmark)

    def apply(self) -> None:
        # Any earlier, the script's own setting would override it.
        self.for_each_model(
            lambda _: self.set(torch.backends.cudnn, "benchmark", self.value == "on")
        )
