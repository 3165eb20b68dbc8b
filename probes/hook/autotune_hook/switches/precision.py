"""The arithmetic of the model's forward pass. The weights and the checkpoints stay as they are.

There is no fp16 here, since that needs the script to scale its loss.
"""

from __future__ import annotations

from typing import Any

import torch
from torch.utils._pytree import tree_map_only

from . import first_calls
from .switch import Function, Switch, Training


def _widened(tensor: Any) -> Any:
    return tensor.float() if tensor.dtype is torch.bfloat16 else tensor


def _without_autocast(original: Function, context: Any, *args: Any, **kwargs: Any) -> None:
    original(context, *args, **kwargs)
    context._enabled = False


class Precision(Switch):
    knob = "precision"
    subject = "model"

    @staticmethod
    def suits(training: Training) -> bool:
        types = {weight.dtype for model in training.models for weight in model.parameters()}
        return first_calls.is_possible and types == {torch.float32}

    @staticmethod
    def read(training: Training) -> Any:
        return None  # It shows only while a layer is being called, where facts.py reads it.

    def apply(self) -> None:
        if self.value != "bf16":
            self.wrap(torch.autocast, "__init__", _without_autocast)
        self.for_each_model(self._change)

    def _change(self, model: Any) -> None:
        if self.value != "bf16":
            self.on_undo(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
            torch.set_float32_matmul_precision("high" if self.value == "tf32" else "highest")
            return
        device = next(model.parameters()).device.type
        call = model._compiled_call_impl or model._call_impl

        def call_in_bf16(*args: Any, **kwargs: Any) -> Any:
            with torch.autocast(device, torch.bfloat16):
                output = call(*args, **kwargs)
            return tree_map_only(torch.Tensor, _widened, output)  # The script expects fp32.

        # PyTorch calls this in place of the model, and leaves it out of copies and pickles.
        self.set(model, "_compiled_call_impl", call_in_bf16)
