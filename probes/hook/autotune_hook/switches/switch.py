"""What every switch does: it detects, applies, reads back and undoes one setting."""

from __future__ import annotations

import functools
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Callable

import torch

from ..faults import is_the_scripts
from . import first_calls

Function = Callable[..., Any]


@dataclass
class Training:
    """What a script was seen to train with in its first steps."""

    device: str = "cpu"
    models: list[Any] = field(default_factory=list)
    optimizers: list[Any] = field(default_factory=list)
    loader: Any = None
    recomputes: bool = False

    def layers(self) -> list[Any]:
        return [layer for model in self.models for layer in model.modules()]


def on_or_off(condition: Any) -> str:
    return "on" if condition else "off"


class Switch:
    knob = ""
    subject = ""  # An export changes the "loader", the "model" or the "optimizer".

    def __init__(self, value: Any, dataset: str, running: Training | None = None) -> None:
        self.value = value
        self.running = running  # It is set while a switch is applied between two steps.
        self.dataset = dataset  # The name of the class of the data set that is trained on.
        self.error = ""
        self._is_applied = True
        self._undos: list[Callable[[], Any]] = []

    @staticmethod
    def suits(training: Training) -> bool:
        """True if another value can be applied to this training."""
        raise NotImplementedError

    @classmethod
    def can_turn(cls, training: Training) -> bool:
        """True if a value that is applied between two steps acts as it would from the start."""
        return cls.suits(training)

    @staticmethod
    def read(training: Training) -> Any:
        """Returns the value in effect, whoever set it, or None if the knob has no meaning here."""
        raise NotImplementedError

    def apply(self) -> None:
        """It is called right after the import of torch, or else with `running` set."""
        raise NotImplementedError

    def undo(self) -> None:
        self._is_applied = False
        while self._undos:
            with suppress(Exception):
                self._undos.pop()()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Surrounds the switch's own work. After a fault the script trains on without it."""
        try:
            yield
        except Exception as error:
            if is_the_scripts(error):
                raise
            self.error = " ".join(f"{type(error).__name__}: {error}".split())
            self.undo()
            with suppress(Exception):
                sys.stderr.write(f"autotune left {self.knob} as it was ({self.error})\n")

    def on_undo(self, function: Function, *arguments: Any, **keywords: Any) -> None:
        """Models and optimizers are held weakly, since a script may make new ones for each fold."""
        large = (torch.nn.Module, torch.optim.Optimizer)
        held = [weakref.proxy(each) if isinstance(each, large) else each for each in arguments]
        self._undos.append(functools.partial(function, *held, **keywords))

    def set(self, owner: Any, name: str, value: Any) -> None:
        self.on_undo(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)

    def wrap(self, owner: Any, name: str, wrapper: Function) -> None:
        """Has `wrapper(original, ...)` called in place of `owner.name`, until it is undone."""
        original = getattr(owner, name)

        @functools.wraps(original)
        def call(*args: Any, **kwargs: Any) -> Any:
            if self._is_applied:
                return wrapper(original, *args, **kwargs)
            return original(*args, **kwargs)

        def unwrap() -> None:
            if getattr(owner, name) is call:  # Otherwise another wrapper has come on top.
                setattr(owner, name, original)

        setattr(owner, name, call)
        self.on_undo(unwrap)

    def for_each_model(self, change: Callable[[Any], None]) -> None:
        def attempt_change(model: Any) -> None:
            if self._is_applied:
                with self.attempt():
                    change(model)

        if self.running is None:
            first_calls.subscribe(attempt_change)
        for model in self.running.models if self.running else ():
            attempt_change(model)
