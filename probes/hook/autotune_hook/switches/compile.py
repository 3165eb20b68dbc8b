"""Whether the model goes through torch.compile."""

from __future__ import annotations

import os
import sys
from typing import Any

import torch

from . import first_calls
from .switch import Switch, Training, on_or_off


class Compile(Switch):
    knob = "compile"
    subject = "model"

    @staticmethod
    def suits(training: Training) -> bool:
        # The copies that DataParallel makes of a compiled model would all call the first.
        is_copied = any(isinstance(layer, torch.nn.DataParallel) for layer in training.layers())
        is_off = Compile.read(training) == "off"
        # Module.compile skips PyTorch's own forward methods, so without others it can fuse nothing.
        has_code = any(
            not type(layer).__module__.startswith("torch.nn.") for layer in training.layers()
        )
        return first_calls.is_possible and has_code and is_off and not is_copied

    @classmethod
    def can_turn(cls, training: Training) -> bool:
        return False  # What it costs must be seen from the start.

    @staticmethod
    def read(training: Training) -> Any:
        dynamo = sys.modules.get("torch._dynamo.utils")
        return on_or_off(dynamo is not None and dynamo.counters["stats"]["unique_graphs"])

    def apply(self) -> None:
        if self.value == "on":
            self.for_each_model(self._change)

    def _change(self, model: Any) -> None:
        self.on_undo(setattr, model, "_compiled_call_impl", model._compiled_call_impl)
        torch.nn.Module.compile(model)  # Unlike torch.compile, it keeps the keys of state_dict.
        if "AUTOTUNE_SOCKET" not in os.environ:
            # The real training goes on uncompiled where the compiler fails. A probe must show that.
            self.set(torch._dynamo.config, "suppress_errors", True)
