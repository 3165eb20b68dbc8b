"""Moments in a step, as the device that trains passes them."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

import torch


class Mark(NamedTuple):
    host: float
    event: Any  # On a GPU. Waiting for it would cost the overlap of host and device.

    def passed(self) -> bool:
        return self.event is None or bool(self.event.query())

    def seconds_since(self, earlier: Mark) -> float:
        if self.event is None or earlier.event is None:
            return self.host - earlier.host
        self.event.synchronize()
        return max(0.0, float(earlier.event.elapsed_time(self.event)) / 1000)


class Clock:
    def __init__(self) -> None:
        self.gpu: Any = None  # The torch.device, once a loss has been seen on one.

    def mark(self) -> Mark:
        event = None
        if self.gpu is not None and not torch.cuda.is_current_stream_capturing():
            event = torch.cuda.Event(enable_timing=True)
            event.record(torch.cuda.current_stream(self.gpu))
        return Mark(time.perf_counter(), event)
