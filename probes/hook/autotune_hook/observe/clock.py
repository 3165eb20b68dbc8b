"""Takes timestamps on the devices that train, without making the CPU wait for a GPU."""

from __future__ import annotations

import time
from typing import Any

import torch

from ..channel import Channel
from .gpus import Gpus


class Timestamp:
    __slots__ = ("event", "host_seconds")

    def __init__(self, host_seconds: float, event: Any) -> None:
        self.host_seconds = host_seconds
        self.event = event  # This is a torch.cuda.Event when training on a GPU, and otherwise None.

    def is_reached(self) -> bool:
        """True if the GPU has got this far, so that `seconds_since` would not block."""
        return self.event is None or bool(self.event.query())

    def wait(self) -> None:
        if self.event is not None:
            self.event.synchronize()

    def seconds_since(self, earlier: Timestamp) -> float:
        if self.event is None or earlier.event is None:
            return self.host_seconds - earlier.host_seconds
        earlier.wait()  # It may be on another stream, and so be reached later.
        self.wait()
        return max(0.0, float(earlier.event.elapsed_time(self.event)) / 1000)


class Clock:
    def __init__(self, gpus: Gpus) -> None:
        self.times_gpus = False  # It becomes true when training begins.
        self.graph_is_capturing = False
        self._gpus = gpus
        self._join_stream: Any = None

    def is_capturing(self) -> bool:
        """True during a CUDA graph's capture, which an event's query or a copy would ruin."""
        # The second test finds a capture that did not begin in torch.cuda.CUDAGraph.
        return self.graph_is_capturing or (
            bool(self._gpus.indices) and bool(torch.cuda.is_current_stream_capturing())
        )

    def now(self) -> Timestamp:
        event = None
        if self._gpus.indices and self.times_gpus and not self.is_capturing():
            event = torch.cuda.Event(enable_timing=True)
            event.record(self.stream_behind_all_work())
        return Timestamp(time.perf_counter(), event)

    def stream_behind_all_work(self) -> Any:
        """Events of two GPUs cannot be compared, so a side stream on the first waits for all."""
        indices = self._gpus.indices
        if len(indices) == 1:
            return torch.cuda.current_stream(indices[0])
        if self._join_stream is None:
            self._join_stream = torch.cuda.Stream(indices[0])
        for index in indices:
            self._join_stream.wait_stream(torch.cuda.current_stream(index))
        return self._join_stream


class CompileTimer:
    """Times compiling, and sends `compiling` events. Of nested spans, the outermost counts."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._depth = 0
        self._began = 0.0
        self.has_run = False
        self.seconds = 0.0  # The reporter takes these with each step.

    @property
    def is_running(self) -> bool:
        return self._depth > 0

    def begin(self) -> None:
        self._depth += 1
        self.has_run = True
        if self._depth == 1:
            self._began = time.perf_counter()
            self._channel.send("compiling", active=True)

    def end(self) -> None:
        if self._depth == 1:
            self.seconds += time.perf_counter() - self._began
            self._channel.send("compiling", active=False)
        self._depth = max(self._depth - 1, 0)
