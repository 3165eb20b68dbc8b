"""Gives the switches other values between two steps of a running script."""

from __future__ import annotations

from typing import Any
from weakref import ref

from .. import switches
from ..faults import optional
from ..observe.batches import Epoch
from ..switches.switch import Switch, Training
from . import iterators


class Turning:
    """It keeps none of the script's objects alive."""

    def __init__(self, training: Training) -> None:
        self._device = training.device
        self._models = [ref(model) for model in training.models]
        self._optimizers = [ref(optimizer) for optimizer in training.optimizers]

    def knobs(self, epoch: Epoch | None, is_step_fixed: bool) -> list[str]:
        """A step that is compiled, or captured in a CUDA graph, would not follow a switch."""
        training, knobs = self._training(epoch), []
        for kind in switches.all_kinds():
            with optional:
                is_free = iterators.can_renew(epoch) if _is_of_loader(kind) else not is_step_fixed
                if is_free and kind.can_turn(training):
                    knobs.append(kind.knob)
        return knobs

    def turn(self, values: dict[str, Any], epoch: Epoch | None) -> bool:
        """With None a knob is as the script has it. Returns true if the loader has changed."""
        training, has_changed_loader = self._training(epoch), False
        # The workers come first, since the loader's other settings depend on them.
        for kind in sorted(switches.all_kinds(), key=lambda kind: kind.knob != "workers"):
            if kind.knob not in values or _has_value(kind, values[kind.knob], training):
                continue
            for earlier in [switch for switch in switches.turned if type(switch) is kind]:
                earlier.undo()
                switches.turned.remove(earlier)
            if values[kind.knob] is not None:
                dataset = type(getattr(training.loader, "dataset", None)).__name__
                switches.turn_on(kind(values[kind.knob], dataset, training))
                has_changed_loader |= _is_of_loader(kind)
        return has_changed_loader

    def _training(self, epoch: Epoch | None) -> Training:
        def living(references: list[Any]) -> list[Any]:
            return [each for each in (held() for held in references) if each is not None]

        models, optimizers = living(self._models), living(self._optimizers)
        return Training(self._device, models, optimizers, epoch and epoch.loader)


def _is_of_loader(kind: type[Switch]) -> bool:
    return kind.subject == "loader"


def _has_value(kind: type[Switch], value: Any, training: Training) -> bool:
    if _is_of_loader(kind):
        return kind.read(training) in (value, None)
    return any(type(switch) is kind and switch.value == value for switch in switches.turned)
