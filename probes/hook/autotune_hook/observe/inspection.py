"""Learns what does not change from step to step: the run's plan, its modes and its slow lines."""

from __future__ import annotations

from typing import Any

import torch

from .. import probe
from ..channel import Channel
from ..faults import optional
from ..plan.planner import Planner
from . import modes
from .batches import Epoch
from .facts import Facts
from .losses import averaged_targets
from .slow_lines import SlowLines

INSPECTED_STEPS = 2  # A close look is slow, so only the first steps get one.


class Inspection:
    def __init__(self, channel: Channel, facts: Facts, planner: Planner, lines: SlowLines) -> None:
        self.has_model = False  # Without one, any line may be the model's own work.
        self._channel = channel
        self._facts = facts
        self._planner = planner
        self._lines = lines
        self._averaged_targets: int | None = None
        self._is_profiled = False
        self._epoch: Epoch | None = None
        self._epoch_first_step = 0

    def before_backward(self, loss: Any) -> None:
        """It is called for the first backward pass of each inspected step."""
        self._averaged_targets = averaged_targets(loss)
        self._lines.note_callers()
        self._note_modes()

    def after_step(
        self, index: int, fields: dict[str, Any], epoch: Epoch | None, device: Any
    ) -> None:
        if index < INSPECTED_STEPS:
            self._inspect(index, fields, epoch, device)
        elif self._is_profiled:  # A profiler's schedule may end it soon.
            self._note_modes()
        if epoch is not self._epoch:
            if self._epoch is not None and not self._epoch.is_cut:
                self._facts.note(**self._planner.facts(index - self._epoch_first_step))
            self._epoch, self._epoch_first_step = epoch, index
        if lines := self._lines.after_step():
            self._channel.send("lines", lines=lines)

    def _note_modes(self) -> None:
        with optional:
            found = modes.debug_modes()
            self._facts.note(**found)
            self._is_profiled = "profiler" in found["debug_modes"]

    def _inspect(
        self, index: int, fields: dict[str, Any], epoch: Epoch | None, device: Any
    ) -> None:
        micro_steps = fields["micro_steps"]
        self._lines.note_callers()
        if not self._planner.is_read:
            self._facts.note(
                **self._planner.after_step(micro_steps, epoch.length if epoch else None)
            )
        if self._averaged_targets is not None:
            is_over_tokens = self._averaged_targets * micro_steps > fields["samples"]
            self._facts.note(loss_mean="tokens" if is_over_tokens else "samples")
        if index == 0:
            with optional:
                modes.switch_off_tracers()
            if ratio := modes.emulation_slowdown(self._facts.get("precision"), device):
                self._facts.note(precision_slowdown=ratio)
        elif self.has_model and probe.traces_lines:
            self._lines.start(torch.cuda.current_stream(device) if device.type == "cuda" else None)
