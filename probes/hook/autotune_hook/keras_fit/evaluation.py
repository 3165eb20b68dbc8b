"""Times the validation of a `fit`, and ends a long one early."""

from __future__ import annotations

import time
from typing import Any

from .. import probe
from ..faults import optional
from .steps import compiling_in, wait_for


class Evaluation:
    def __init__(self, model: Any, steps_in_call: int) -> None:
        self.compile_seconds = 0.0
        self.skipped_seconds = 0.0
        self.cut = ""  # It says how many batches of how many were run.
        self._model = model
        self._steps_in_call = steps_in_call
        self._calls = 0  # It stays 0 if the length is not known.
        self._seconds: list[float] = []
        self._total = 0.0
        self._ended = time.perf_counter()
        with optional:
            batches = model._eval_epoch_iterator.num_batches
            self._calls = -(-batches // steps_in_call)

    def after_call(self, outputs: Any) -> None:
        wait_for(outputs)
        now = time.perf_counter()
        self._seconds.append(now - self._ended)
        self._ended, done = now, len(self._seconds)
        self._total += self._seconds[-1]
        if done < 3 or not probe.evaluation_seconds:
            return
        seen = self._total - self._seconds[0]
        left = seen / (done - 1) * (self._calls - done)
        if min(seen, left) > probe.evaluation_seconds:
            self._model.stop_evaluating = True
            self.skipped_seconds, self.cut = left, f"{done} of {self._calls}"

    def find_compiling(self, step_seconds: float) -> None:
        """The first evaluation compiles for its first batch, and again for a short last one."""
        first, *others = self._seconds or [0]
        # Where no other call shows the pace, a forward pass is taken for a third of a step.
        ordinary = others if self.cut else others[:-1]
        pace = step_seconds * self._steps_in_call / 3
        usual = sum(ordinary) / len(ordinary) if ordinary else pace
        self.compile_seconds = sum(compiling_in(each, usual) for each in [first, *others[-1:]])
