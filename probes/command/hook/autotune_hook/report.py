"""Turning finished steps into events."""

from __future__ import annotations

import math
import os
import sys
from collections import deque
from dataclasses import dataclass, field
from typing import Any

import torch

from . import exit_watcher
from .channel import Channel
from .clock import Clock, Mark
from .exits import is_ended_by_parent
from .facts import Facts

# Training goes on after a batch with no targets, whose mean loss is NaN, and after each overflow
# that GradScaler skips. Weights that are spoilt show in every later step.
_NON_FINITE_IN_A_ROW = 4
_OVERFLOWS_IN_A_ROW = 8


@dataclass
class Step:
    begin: Mark
    end: Mark | None = None
    spans: list[tuple[str, Mark, Mark]] = field(default_factory=list)  # A phase, or "aside".
    phases: set[str] = field(default_factory=set)  # Those that could be told apart.
    losses: list[Any] = field(default_factory=list)
    scaled: bool = False
    backward_calls: int = 0
    fields: dict[str, Any] = field(default_factory=dict)


def rank_and_ranks() -> tuple[int, int]:
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    if "TORCHELASTIC_RUN_ID" in os.environ:
        return int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
    return 0, 1


def _compile_seconds() -> float:
    spent = getattr(sys.modules.get("torch._dynamo.utils"), "calculate_time_spent", None)
    return float(spent().get("total_wall_time", 0)) if spent else 0.0


class Reporter:
    def __init__(self, channel: Channel, clock: Clock, facts: Facts) -> None:
        self.ranks = 0  # Until training begins.
        self.steps_done = 0
        self._channel = channel
        self._clock = clock
        self._facts = facts
        self._unsent: deque[Step] = deque()
        self._compiled = 0.0
        self._non_finite = 0

    def begin(self, device: Any) -> None:
        self._channel.rank, self.ranks = rank_and_ranks()
        if device.type == "cuda":
            self._clock.gpu = device
        self._facts.note_process(device.type)
        promise = {} if is_ended_by_parent() else {"reports_end": True}
        self._channel.send("ready", ranks=self.ranks, **promise)
        exit_watcher.call_at_exit(self._send_end)

    def add(self, step: Step) -> None:
        compiled = _compile_seconds()
        if compiled > self._compiled:
            step.fields["compile_seconds"] = compiled - self._compiled
            self._compiled = compiled
        if self._clock.gpu is not None:
            step.fields["device_memory_bytes"] = torch.cuda.max_memory_reserved(self._clock.gpu)
        step.fields["index"] = self.steps_done
        self.steps_done += 1
        self._unsent.append(step)
        news = self._facts.news()
        if news:
            self._channel.send("facts", observed=news)
        self._flush(wait=False)

    def _send_end(self, failed: bool | None) -> None:
        try:
            self._flush(wait=not failed)  # After a failure, the GPU may never finish its work.
        finally:
            self._channel.send("end", **({} if failed is None else {"failed": failed}))

    def _flush(self, wait: bool) -> None:
        while self._unsent and (end := self._unsent[0].end) and (wait or end.passed()):
            step = self._unsent.popleft()
            step.fields.update(self._times(step, end))
            if step.losses:
                step.fields["loss_finite"] = self._is_finite(step)
            self._channel.send("step", **step.fields)

    @staticmethod
    def _times(step: Step, end: Mark) -> dict[str, float]:
        whole = end.seconds_since(step.begin)
        seconds = dict.fromkeys(step.phases | {"aside"}, 0.0)
        for name, first, last in step.spans:
            if name in seconds:
                seconds[name] += last.seconds_since(first)
        whole = max(whole - seconds.pop("aside"), 1e-9)
        seconds["compute"] = max(whole - sum(seconds.values()), 0.0)
        return {"step_seconds": whole, **{f"{name}_seconds": s for name, s in seconds.items()}}

    def _is_finite(self, step: Step) -> bool:
        finite = all(math.isfinite(loss.item()) for loss in step.losses)
        self._non_finite = 0 if finite else self._non_finite + 1
        if not finite:
            self._facts.add("non_finite_steps")
        return self._non_finite < (_OVERFLOWS_IN_A_ROW if step.scaled else _NON_FINITE_IN_A_ROW)
