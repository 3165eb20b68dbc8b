"""The memory order of a model's images. Convolutions give their output in their weights' order."""

from __future__ import annotations

import sys
from typing import Any
from weakref import WeakSet

import torch

from ..imports import after_import
from . import first_calls
from .switch import Function, Switch, Training

_FORMATS = {"contiguous": torch.contiguous_format, "channels_last": torch.channels_last}


def _is_image_like(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.dim() == 4 and not value.is_sparse


def _has_usual_strides(weight: Any) -> bool:
    """is_contiguous() holds in both layouts for a 1x1 or a depthwise convolution."""
    _, channels, height, width = weight.shape
    return bool(weight.stride() == (channels * height * width, height * width, width, 1))


def _in_usual_order(values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    return {
        key: item.contiguous() if _is_image_like(item) else item for key, item in values.items()
    }


def _match_state_to_weights(optimizer: Any) -> None:
    """A fused update goes through a weight and its state in memory order, so they must agree."""
    for weight, state in optimizer.state.items():
        for key, value in state.items() if _is_image_like(weight) else ():
            if _is_image_like(value) and value.shape == weight.shape:
                state[key] = torch.empty_like(weight, dtype=value.dtype).copy_(value)


def _save_optimizer(original: Function, optimizer: Any) -> Any:
    saved = original(optimizer)
    saved["state"] = {key: _in_usual_order(state) for key, state in saved["state"].items()}
    return saved


def _save_tensors(original: Function, tensors: Any, *args: Any, **kwargs: Any) -> Any:
    return original(_in_usual_order(tensors), *args, **kwargs)


class Layout(Switch):
    knob = "layout"
    subject = "model"

    @staticmethod
    def suits(training: Training) -> bool:
        weights = [weight for model in training.models for weight in model.parameters()]
        # A weight that is sharded, or shared with other processes, must stay where it is.
        return first_calls.is_possible and all(
            type(w) is torch.nn.Parameter and w.dim() != 5 and (w.is_cuda or not w.is_shared())
            for w in weights
        )

    @classmethod
    def can_turn(cls, training: Training) -> bool:
        # The buckets of DistributedDataParallel keep the order that the weights had at the start.
        kind = torch.nn.parallel.DistributedDataParallel
        return cls.suits(training) and not any(isinstance(m, kind) for m in training.layers())

    @staticmethod
    def read(training: Training) -> Any:
        kinds = (torch.nn.Conv2d, torch.nn.ConvTranspose2d)
        weights = [layer.weight for layer in training.layers() if isinstance(layer, kinds)]
        if not weights:
            return None
        return "contiguous" if all(map(_has_usual_strides, weights)) else "channels_last"

    def apply(self) -> None:
        self._optimizers: WeakSet[Any] = WeakSet(self.running.optimizers if self.running else ())
        self.for_each_model(self._change)
        self.wrap(torch.nn.parallel.DistributedDataParallel, "__init__", self._distribute)
        self.wrap(torch.optim.Optimizer, "__setstate__", self._restore_optimizer)
        self.wrap(torch.optim.Optimizer, "add_param_group", self._note_optimizer)
        # What is saved has the usual order, which is the only one that safetensors takes.
        self.wrap(torch.optim.Optimizer, "state_dict", _save_optimizer)
        after_import("safetensors.torch", self._wrap_safetensors)

    def _change(self, model: Any) -> None:
        before = Layout.read(Training(models=[model]))
        if before not in (None, self.value):
            self.on_undo(self._convert, model, before)
            self._convert(model, self.value)

    def _convert(self, model: Any, layout: str) -> None:
        torch.nn.Module.to(model, memory_format=_FORMATS[layout])  # The gradients go along.
        for optimizer in self._optimizers:
            _match_state_to_weights(optimizer)

    def _distribute(
        self, original: Function, wrapper: Any, module: Any, *args: Any, **kw: Any
    ) -> None:
        with self.attempt():  # Its buckets take their order from the weights.
            self._change(module)
        original(wrapper, module, *args, **kw)

    def _note_optimizer(self, original: Function, optimizer: Any, param_group: Any) -> None:
        original(optimizer, param_group)
        with self.attempt():
            self._optimizers.add(optimizer)

    def _restore_optimizer(self, original: Function, optimizer: Any, state: Any) -> None:
        original(optimizer, state)
        with self.attempt():
            _match_state_to_weights(optimizer)

    def _wrap_safetensors(self) -> None:
        with self.attempt():
            for name in ("save", "save_file"):
                self.wrap(sys.modules["safetensors.torch"], name, _save_tensors)
