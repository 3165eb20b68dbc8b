"""Turns the start of training, each finished step and the end of the process into events."""

from __future__ import annotations

import math
import os
from collections import deque
from dataclasses import dataclass
from typing import Any, Callable

import torch

from .. import probe
from ..channel import Channel
from ..faults import optional
from ..plan.run_plan import Schedule
from .clock import Clock, CompileTimer, Timestamp
from .exits import exit_watcher, is_ended_by_parent
from .facts import Facts
from .gpus import Gpus

# Training goes on after a batch with no targets, whose mean loss is NaN, and after each overflow
# that GradScaler skips. Non-finite weights show in every later step, so only a streak of
# non-finite losses is reported as divergence.
_NON_FINITE_STREAK_LIMIT = 4
_SCALED_STREAK_LIMIT = 8
_KEYS = {name: f"{name}_seconds" for name in ("step", "input", "compute", "sync", "update")}
_FLUSH_SECONDS = 0.02
_STEPS_SENT_SINGLY = 32


@dataclass
class Pause:
    """A stretch of evaluating or saving. It lasts until the next pause, or until training."""

    kind: str
    begin: Timestamp
    schedule: Schedule | None = None
    end: Timestamp | None = None
    skipped_seconds: float = 0  # This is the estimate for a part that was left out.

    def fields(self) -> dict[str, Any]:
        seconds = (self.end or self.begin).seconds_since(self.begin)
        fields = {"kind": self.kind, "seconds": max(seconds, 0.0)}
        if self.skipped_seconds:
            fields["skipped_seconds"] = self.skipped_seconds
        if self.schedule is not None:
            unit = "epochs" if self.schedule.is_in_epochs else "steps"
            fields.update({f"every_{unit}": self.schedule.period, "place": self.schedule.place})
        return fields


class Step:
    """What is known of one training step, from its start until its event is sent."""

    # Most steps leave these as they are.
    end: Timestamp | None = None
    hidden_phases: frozenset[str] = frozenset()  # These ran inside a CUDA graph.
    shared_by = 1  # This many steps ran in one CUDA graph, and share its time evenly.
    pauses: tuple[Pause, ...] = ()  # Their time is in "excluded" spans.
    uses_grad_scaler = False
    backward_calls = 0

    def __init__(self, begin: Timestamp) -> None:
        self.begin = begin
        # A span is named "input", "sync" or "update", or "excluded" if it is no part of training.
        self.spans: list[tuple[str, Timestamp, Timestamp]] = []
        # A phase that is not named here could not be measured, and counts as compute.
        self.measured_phases: set[str] = set()
        self.losses: list[Any] = []
        self.fields: dict[str, Any] = {}  # These go into the event as they are.


def phase_times(step: Step, end: Timestamp) -> dict[str, float]:
    """Returns the event's `*_seconds` fields. Compute is the time that no other phase took."""
    seconds = dict.fromkeys(step.measured_phases - step.hidden_phases, 0.0)
    total = end.seconds_since(step.begin)
    for name, first, last in step.spans:
        if name in seconds:
            seconds[name] += last.seconds_since(first)
        elif name == "excluded":
            total -= last.seconds_since(first)
    total = max(total, 1e-9)
    seconds["compute"], seconds["step"] = max(total - sum(seconds.values()), 0.0), total
    return {_KEYS[name]: spent / step.shared_by for name, spent in seconds.items()}


def _rank_and_world_size() -> tuple[int, int]:
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    if "TORCHELASTIC_RUN_ID" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1


class Reporter:
    """Holds each step back until the GPU has finished it, so that training never has to wait."""

    def __init__(self, channel: Channel, clock: Clock, facts: Facts, gpus: Gpus) -> None:
        self.world_size = 0  # It stays 0 until training begins.
        self.steps_done = 0
        self.compile_timer = CompileTimer(channel)
        self._channel = channel
        self._clock = clock
        self._facts = facts
        self._gpus = gpus
        self._unsent: deque[Step] = deque()
        self._trial = 0
        self._flushed_at = 0.0
        self._non_finite_streak = 0
        self._closing_seconds: Callable[[], float] = float

    def begin(self, device: Any, closing_seconds: Callable[[], float]) -> None:
        self._closing_seconds = closing_seconds
        self._channel.rank, self.world_size = _rank_and_world_size()
        self._gpus.add(device)
        self._clock.times_gpus = True
        self._facts.note_process("cuda" if self._gpus.indices else device.type)
        self._send_ready()
        exit_watcher.call_at_exit(self._send_end)

    def end_trial(self) -> None:
        self._flush(wait=True)

    def begin_trial(self, number: int) -> None:
        self._trial = number
        self._facts.start_afresh()
        self._gpus.start_afresh()
        with optional, open("/proc/self/clear_refs", "w") as file:
            file.write("5")  # This resets the peak of the resident memory.
        self._channel.send("applied", trial=number)
        self._send_ready()

    def _send_ready(self) -> None:
        promise = {} if is_ended_by_parent() else {"reports_end": True}
        self._channel.send("ready", ranks=self.world_size, **promise)

    def add(self, step: Step) -> None:
        if self.compile_timer.seconds:
            step.fields["compile_seconds"], self.compile_timer.seconds = (
                self.compile_timer.seconds,
                0,
            )
        if self._gpus.indices and self._gpus.is_reading_due():
            self._read_gpus(step)
        step.fields["index"] = self.steps_done
        if self._trial:
            step.fields["trial"] = self._trial
        self.steps_done += 1
        self._unsent.append(step)
        # Very short steps cost less if several are sent together.
        now = step.end.host_seconds if step.end else 0
        if now >= self._flushed_at + _FLUSH_SECONDS or self.steps_done <= _STEPS_SENT_SINGLY:
            self._flushed_at = now
            self._facts.send_changes()
            self._flush(wait=False)

    def _read_gpus(self, step: Step) -> None:
        peak_bytes, changed_devices = self._gpus.read()
        if peak_bytes is not None:
            step.fields["device_memory_bytes"] = peak_bytes
        for device in changed_devices:
            self._channel.send("device", **device)

    def _send_end(self, failed: bool | None) -> None:
        if failed:
            # The GPU may never finish its work, and may answer with the script's own error.
            with optional:
                self._flush_last_steps(wait=False)
        else:
            self._flush_last_steps(wait=True)
        self._facts.send_changes()
        fields: dict[str, Any] = {} if failed is None else {"failed": failed}
        if probe.rehearses:
            fields["closing_seconds"] = self._closing_seconds()
        self._channel.send("end", **fields)

    def _flush_last_steps(self, wait: bool) -> None:
        if self._unsent and not self._clock.is_capturing():
            if self.steps_done > 1:
                self._read_gpus(self._unsent[-1])
            self._flush(wait)

    def _flush(self, wait: bool) -> None:
        events = []
        while self._unsent and (end := self._unsent[0].end) and (wait or end.is_reached()):
            end.wait()  # The copies of the losses have arrived by then.
            step = self._unsent.popleft()
            step.fields.update(phase_times(step, end))
            if step.pauses:
                step.fields["pauses"] = [pause.fields() for pause in step.pauses]
            if step.losses:
                step.fields["loss_finite"] = self._check_losses(step)
            events.append(step.fields)
        self._channel.send_all("step", events)

    def _check_losses(self, step: Step) -> bool:
        """Returns false once the loss has not been finite for too many steps in a row."""
        finite = all(map(math.isfinite, step.losses))
        self._non_finite_streak = 0 if finite else self._non_finite_streak + 1
        if not finite:
            self._facts.add("non_finite_steps")
        limit = _SCALED_STREAK_LIMIT if step.uses_grad_scaler else _NON_FINITE_STREAK_LIMIT
        return self._non_finite_streak < limit
