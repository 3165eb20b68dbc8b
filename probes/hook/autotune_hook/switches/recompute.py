"""Whether a model recomputes its activations in the backward pass, to save memory."""

from __future__ import annotations

from typing import Any

from . import first_calls
from .switch import Switch, Training, on_or_off


def owner_of_setting(model: Any) -> Any:
    """Returns the outermost layer that has the method of Transformers or of timm, or None."""
    for layer in model.modules():
        if hasattr(type(layer), "set_grad_checkpointing"):
            return layer
        if getattr(type(layer), "supports_gradient_checkpointing", False):
            return layer
    return None


def _set(owner: Any, is_on: bool) -> None:
    if hasattr(type(owner), "set_grad_checkpointing"):
        owner.set_grad_checkpointing(is_on)
    elif is_on:
        owner.gradient_checkpointing_enable({"use_reentrant": False})
    else:
        owner.gradient_checkpointing_disable()


class Recompute(Switch):
    knob = "recompute"
    subject = "recomputing_model"

    @staticmethod
    def suits(training: Training) -> bool:
        owners = map(owner_of_setting, training.models)
        return first_calls.is_possible and any(owner is not None for owner in owners)

    @staticmethod
    def read(training: Training) -> Any:
        # The layers of a compiled model are not seen at work, so their settings count too.
        names = ("gradient_checkpointing", "grad_checkpointing")
        is_set = any(vars(layer).get(name) is True for layer in training.layers() for name in names)
        return on_or_off(training.recomputes or is_set)

    def apply(self) -> None:
        self.for_each_model(self._change)

    def _change(self, model: Any) -> None:
        if (owner := owner_of_setting(model)) is not None:
            self.on_undo(_set, owner, Recompute.read(Training(models=[model])) == "on")
            _set(owner, self.value == "on")
