"""Turns the calls of a model's `train_function` into step events.

A step lasts from the return of one call to the return of the next, less its pauses. A back end
may return before it has computed anything, so each call also waits for the results of the one
before it. The device then always has work, and the host is never more than one call ahead.
"""

from __future__ import annotations

import math
import statistics
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..channel import Channel
from ..faults import optional
from ..observe.exits import exit_watcher, is_ended_by_parent
from ..observe.fact_sheet import FactSheet

_FLUSH_SECONDS = 0.02
_NO_TIME = 1e-6  # A step must have some.
_LEAST_WAIT_SECONDS = 3e-4  # To read a result that is ready takes less.


def wait_for(outputs: Any) -> bool | None:
    """Waits for a call's results. Returns whether its losses are finite, if it has any."""
    logs = outputs[0] if isinstance(outputs, tuple) else outputs  # JAX also returns the state.
    with optional:
        if losses := [value for name, value in logs.items() if "loss" in name]:
            return all(math.isfinite(float(loss)) for loss in losses)
        float(next(iter(logs.values())))
    return None


def compiling_in(seconds: float, usual: float) -> float:
    """Returns how much of a call that had reason to compile went to that."""
    least_seconds, times_usual = 0.02, 3
    return seconds - usual if seconds > max(times_usual * usual, least_seconds) else 0


class Steps:
    def __init__(self, channel: Channel, facts: FactSheet) -> None:
        self.done = 0
        self.epoch = -1  # It counts on from one `fit` to the next.
        self.is_held_back = False  # No event is sent for now.
        self.is_pausing = False
        self._channel = channel
        self._facts = facts
        self._began = self._flushed_at = time.perf_counter()
        self._recent: deque[float] = deque(maxlen=9)  # The seconds of ordinary steps.
        self._unsent: list[dict[str, Any]] = []
        self._pauses: list[dict[str, Any]] = []
        self._pending: Any = None
        self._is_finite: bool | None = None
        self._input_seconds: float | None = None
        self._compile_seconds = 0.0
        self._last_epoch = 0

    def usual_seconds(self) -> float | None:
        return statistics.median(self._recent) if self._recent else None

    def seconds_since_call(self) -> float:
        return time.perf_counter() - self._began

    def begin(self) -> None:
        promise = {} if is_ended_by_parent() else {"reports_end": True}
        self._channel.send("ready", ranks=1, **promise)
        self._facts.send_changes()
        exit_watcher.call_at_exit(self._send_end)
        self._began = time.perf_counter()

    def add_input(self, seconds: float) -> None:
        if not self.is_pausing:
            self._input_seconds = (self._input_seconds or 0) + seconds

    def add_compiling(self, seconds: float) -> None:
        """Notes time that will not come again. It is taken out of a pause that is running."""
        self._compile_seconds += seconds

    @contextmanager
    def pause(self, kind: str) -> Iterator[dict[str, Any]]:
        """Surrounds an evaluation or a checkpoint, and gives the fields of its event."""
        self._wait()
        self._facts.add(kind + "s")
        self._facts.announce(doing=kind)
        self._flush()
        self.is_pausing = True
        fields: dict[str, Any] = {"kind": kind}
        began, compiled = time.perf_counter(), self._compile_seconds
        try:
            yield fields
        finally:
            self.is_pausing = False
            spent = time.perf_counter() - began - (self._compile_seconds - compiled)
            self._pauses.append({**fields, "seconds": max(spent, 0.0)})

    def after_call(self, outputs: Any, samples: list[int], may_compile: bool, **more: Any) -> None:
        """`samples` has a count for each of the call's steps, and `more` goes into their events."""
        if self._wait() > _LEAST_WAIT_SECONDS and self._input_seconds:
            self._input_seconds = 0  # The device was busy for as long as the input took.
        self._pending = outputs[0] if isinstance(outputs, tuple) else outputs
        now = time.perf_counter()
        seconds = max(now - self._began - sum(each["seconds"] for each in self._pauses), _NO_TIME)
        events = self._share_out(seconds, len(samples), may_compile)
        for event, count in zip(events, samples):
            event.update(more, index=self.done, samples=count, micro_steps=1, epoch=self.epoch)
            if self._is_finite is not None:
                event["loss_finite"] = self._is_finite
            self.done += 1
        self._unsent += events
        self._began, self._last_epoch = now, self.epoch
        self._pauses, self._input_seconds, self._compile_seconds = [], None, 0
        self._facts.note(doing="")
        if now >= self._flushed_at + _FLUSH_SECONDS:
            self._flush()

    def _share_out(self, seconds: float, count: int, may_compile: bool) -> list[dict[str, Any]]:
        """Divides a call's time among its steps. The first gets all that is out of the ordinary."""
        if self.done == 0:
            rest = [{"step_seconds": _NO_TIME, "warm_up": True} for _ in range(count - 1)]
            return [{"step_seconds": seconds}, *rest]
        compiling, usual = self._compile_seconds, self.usual_seconds()
        if may_compile and usual:
            compiling += compiling_in(seconds - compiling, count * usual)
        each = max((seconds - compiling) / count, _NO_TIME)
        if self._pauses or compiling or self.epoch != self._last_epoch:
            each = min(each, usual or each)
        else:
            self._recent.append(each)
        events: list[dict[str, Any]] = [{"step_seconds": each} for _ in range(count)]
        events[0]["step_seconds"] = max(seconds - (count - 1) * each, _NO_TIME)
        if self._input_seconds is not None:
            for event in events:
                event["input_seconds"] = min(self._input_seconds / count, event["step_seconds"])
                event["compute_seconds"] = event["step_seconds"] - event["input_seconds"]
        if compiling:
            events[0]["compile_seconds"] = compiling
        if self._pauses:
            events[0]["pauses"] = self._pauses
        return events

    def _wait(self) -> float:
        began = time.perf_counter()
        if self._pending is not None:
            self._is_finite, self._pending = wait_for(self._pending), None
        return time.perf_counter() - began

    def _flush(self) -> None:
        if not self.is_held_back:
            self._flushed_at = time.perf_counter()
            self._facts.send_changes()
            self._channel.send_all("step", self._unsent)
            self._unsent = []

    def _send_end(self, failed: bool | None) -> None:
        self.is_held_back = False
        self._flush()
        skipped = sum(each.get("skipped_seconds", 0) for each in self._pauses)
        fields: dict[str, Any] = {} if failed is None else {"failed": failed}
        closing = self.seconds_since_call() + skipped
        self._channel.send("end", closing_seconds=closing, **fields)
