"""Knows the script's optimizers, and which of them ends a step. It keeps none of them alive."""

from __future__ import annotations

from typing import Any
from weakref import WeakSet

from ..faults import optional

# A script may make an optimizer and never step it. It is looked into after this many passes.
_PATIENCE = 256


class Optimizers:
    def __init__(self) -> None:
        self.exist = False
        self._made: WeakSet[Any] = WeakSet()
        self._seen: set[int] = set()
        self._main: int | None = None
        self._stepped_since_main: set[int] = set()
        self._earlier_weights: list[float] = []

    def add(self, optimizer: Any) -> None:
        self.exist = True
        with optional:
            self._made.add(optimizer)

    def stepped(self) -> list[Any]:
        return [optimizer for optimizer in self._made if id(optimizer) in self._seen]

    def is_new(self, optimizer: Any) -> bool:
        """True the first time that it is asked about this optimizer."""
        if id(optimizer) in self._seen:
            return False
        self._seen.add(id(optimizer))
        return True

    def is_main(self, key: int) -> bool:
        """Notes an update. The main optimizer is the one that steps most often."""
        self.exist = True
        if key == self._main and not self._stepped_since_main:
            return True
        if self._main is None or key in self._stepped_since_main:
            self._main = key  # It stepped twice while the main one did not.
        if key == self._main:
            self._stepped_since_main.clear()
            return True
        self._stepped_since_main.add(key)
        return False

    def before_backward(self, passes_since_update: int) -> None:
        """Gradients that pile up on weights that stay the same are being accumulated."""
        if passes_since_update == _PATIENCE - 1:
            self._earlier_weights = self._weights_with_gradients()
        elif passes_since_update == _PATIENCE:
            weights = self._weights_with_gradients()
            self.exist = bool(weights) and weights == self._earlier_weights

    def _weights_with_gradients(self) -> list[float]:
        with optional:
            groups = [group for made in self._made for group in made.param_groups]
            weights = [w for group in groups for w in group["params"] if w.grad is not None]
            return [w.detach().double().sum().item() for w in weights[-4:] if w.grad.any()]
        return []
